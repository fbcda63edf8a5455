#pragma once

#include "base/fs/path.h"
#include "base/text/json.h"
#include "spec/file_hash.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// Where a package comes from when not from an index: what the user asked for, and what direct_url.json records
/// (PEP 610).
struct DirectUrl {
    enum class Kind { Archive, Directory, Git };

    Kind kind = Kind::Archive;
    /// Without `git+`, revision or fragment. A local path is a `file:` URL. It may hold credentials.
    std::string url;
    std::string subdirectory;
    std::vector<FileHash> hashes;
    bool editable = false;
    /// Git's branch, tag or commit as asked for, and the commit that it turned out to be.
    std::string revision;
    std::string commit;
    /// Of an archive, where a lock states them.
    std::optional<std::uint64_t> size;
    std::string stated_filename;

    /// A URL, `git+` URL or path as a requirement has it, with `#subdirectory=` and `#sha256=`. A relative path starts
    /// from `base`. No file is looked at: a local path is a folder unless it is named like an archive.
    static base::Result<DirectUrl> parse(std::string_view text, const base::Path& base = {});
    static base::Result<DirectUrl> from_json(const base::Json& json);
    /// Its URL is concealed (see base/text/secrets.h).
    [[nodiscard]] base::Json to_json() const;

    /// The end of the URL, unless a lock states another name. Never with a path separator.
    [[nodiscard]] std::string filename() const;
    [[nodiscard]] bool is_wheel() const;
    /// Whether both name the same place and revision, whatever their credentials, hashes and commit.
    [[nodiscard]] bool same_source(const DirectUrl& other) const;
    /// As a requirement has it, with the commit if known, and concealed.
    [[nodiscard]] std::string to_string() const;
};

} // namespace rwheel::spec
