#pragma once

#include "ops/backend/job.h"

#include <map>
#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// Reads AMD's `rocm` source archive without a build, and leaves every other source to `others`.
///
/// Its `setup.py` only copies pure Python, but needs a setuptools that AMD's indexes may lack, and picks its target by
/// probing the machine that builds it. Here the archive is repacked as a wheel for the selected targets.
class RocmReader : public resolver::SourceReader {
public:
    /// `family` is that of a per-family index, or empty.
    RocmReader(const Job& job, std::vector<std::string> targets, std::string family, resolver::SourceReader& others);

    spec::CoreMetadata metadata(resolver::Artifact& source) override;
    /// The wheels made for those of the packages that are to be installed.
    [[nodiscard]] std::map<spec::PackageName, base::Path> wheels_for(const resolver::Resolution& resolution) const;

private:
    struct Repacked {
        spec::CoreMetadata metadata;
        base::Path wheel;
    };
    [[nodiscard]] std::optional<Repacked> repack(const resolver::Artifact& source) const;

    const Job& job_;
    std::vector<std::string> targets_;
    std::string family_;
    resolver::SourceReader& others_;
    /// By URL.
    std::map<std::string, Repacked> repacked_;
};

/// `--only-binary` is a wish to run no build, so it does not rule out what is only repacked.
spec::FormatControl allowing_rocm(spec::FormatControl formats);

} // namespace rwheel::ops::backend
