#pragma once

#include "ops/build/build_setting.h"

namespace rwheel::ops {

using Variables = std::map<std::string, std::string>;

/// How one package is built, beyond what its own files say.
struct Recipe {
    /// Null unless the catalogue knows it.
    const catalogue::Extension* extension = nullptr;
    /// What its kernels are compiled for.
    catalogue::Situation situation;
    bool isolated = true;
    std::vector<std::string> extra_requirements;
    /// None of these is one that the user's shell has set. The second are for a build that uses torch.
    Variables variables;
    Variables torch_variables;
    /// Whether AMD's compiler can come from the wheels that go with torch.
    bool has_rocm_wheels = false;
    /// The GPU's compiler, if the extension needs that and it is not to be had.
    std::string missing_toolkit;
    /// All that steers the build, but for torch and `torch_variables`; empty if nothing does.
    std::string key;

    /// `name` is unknown for a source that is named only by its place, until its metadata has been read.
    static Recipe of(const BuildSetting& setting, const std::optional<spec::PackageName>& name);

    /// `variables`, with as many jobs as the memory allows.
    [[nodiscard]] Variables all_variables(bool uses_torch) const;
    [[nodiscard]] std::string torch_key() const;
};

} // namespace rwheel::ops
