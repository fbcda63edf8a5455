#pragma once

#include "index/pages/page.h"
#include "spec/direct_url.h"
#include "spec/metadata.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// What a package is installed from: a wheel, a source archive, a folder or a git repository.
struct Artifact {
    /// A wheel or source archive, whether listed by an index or named directly.
    std::optional<index::File> file;
    /// Set if it was named by URL or path; this goes into direct_url.json.
    std::optional<spec::DirectUrl> direct;
    /// From `--hash`: if there are any, the file must have one of them.
    std::vector<spec::FileHash> allowed_hashes;
    std::vector<std::string> config_settings;
    /// Unknown for what is named only by a URL or a path.
    std::optional<spec::PackageName> name;

    static Artifact at(const spec::DirectUrl& source);
    [[nodiscard]] bool is_wheel() const;
    /// Concealed (see base/text/secrets.h).
    [[nodiscard]] std::string url() const;
};

/// Tells what an artifact that is no wheel holds. That may take a build, which is for ops/ to run.
class SourceReader {
public:
    virtual ~SourceReader() = default;

    /// Fills in the commit of a git source. Throws if the source cannot be had or built, which ends the resolution.
    /// It may be asked about the same artifact again.
    virtual spec::CoreMetadata metadata(Artifact& source) = 0;
};

} // namespace rwheel::resolver
