#pragma once

#include "spec/marker.h"
#include "spec/platform.h"
#include "spec/tag.h"
#include "spec/version.h"

#include <optional>
#include <string>

namespace rwheel::spec {

/// What an interpreter's binary interface depends on, besides its version and implementation.
struct Abi {
    /// `sysconfig.get_config_var("SOABI")`, which names the ABI of implementations other than CPython.
    std::string soabi;
    bool free_threaded = false;
    bool debug = false;
};

/// pip's way to name another Python, by the parts of its wheels' tags. What is empty stays as it is.
struct TagChoice {
    std::string implementation;
    std::vector<std::string> abis;
    std::vector<std::string> platforms;
    /// For `--python-version 3`, whose tags are `cp3` and the like.
    bool has_no_minor = false;

    [[nodiscard]] bool empty() const noexcept { return implementation.empty() && abis.empty() && platforms.empty(); }
};

/// The Python that packages are chosen for, which need not be on this machine. Cheap enough to copy.
class Target {
public:
    /// A probed interpreter. Its version and implementation are read from `markers`.
    Target(MarkerEnvironment markers, Platform platform, Abi abi = {}, TagChoice choice = {});
    /// This target with `--python-version` and `--python-platform` applied; `3.12` means 3.12.0.
    [[nodiscard]] Target with(const std::optional<Version>& python, const std::optional<Platform>& platform,
                              const TagChoice& choice = {}) const;

    [[nodiscard]] const MarkerEnvironment& markers() const noexcept { return markers_; }
    [[nodiscard]] const Version& python() const noexcept { return python_; }
    [[nodiscard]] const Platform& platform() const noexcept { return platform_; }
    [[nodiscard]] const Abi& abi() const noexcept { return abi_; }
    [[nodiscard]] const TagSet& tags() const noexcept { return tags_; }

    /// "CPython 3.12 on x86_64-manylinux_2_28".
    [[nodiscard]] std::string to_string() const;

private:
    MarkerEnvironment markers_;
    Version python_;
    Platform platform_;
    Abi abi_;
    TagSet tags_;
};

} // namespace rwheel::spec
