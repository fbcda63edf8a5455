#pragma once

#include "catalogue/catalogue.h"
#include "env/verify/check_runner.h"
#include "env/verify/importers.h"

#include <functional>
#include <set>

namespace rwheel::env {

using Names = std::set<spec::PackageName>;

/// The GPU that a torch is meant to use.
struct GpuTarget {
    /// That torch. With no targets, any GPU will do.
    catalogue::Situation build;
    /// Whether detection found them here, so that a torch which sees only other GPUs is at fault.
    bool is_present = false;
    /// The cards that packages are to have kernels for, whatever torch is. It may ask drivers. Unset, there are none.
    std::function<std::vector<std::string>()> cards;
};

/// Decides what to try in an environment as it stands.
class CheckPlanner {
public:
    CheckPlanner(const Installed& installed, const spec::Target& target, const catalogue::Catalogue& catalogue)
        : installed_(installed), target_(target), catalogue_(catalogue) {}

    /// `names`, and all that need one of them or are known to import one when it is present, however indirectly.
    [[nodiscard]] Names with_dependents(Names names) const;
    /// Those outside `known` whose sources import one of `modules`.
    [[nodiscard]] Names importers(const std::set<std::string>& modules, const Names& known, ImportDepth depth) const;

    /// One for each of `names` that is installed and has something to import.
    [[nodiscard]] std::vector<Check> import_checks(const Names& names) const;
    /// Those up to `last`; none for a CPU build, or without a torch.
    [[nodiscard]] std::vector<Check> gpu_checks(const GpuTarget& gpu, Check::Kind last = Check::Kind::BatchNorm) const;

private:
    void add_scripts(const Distribution& distribution, Check& check) const;
    [[nodiscard]] bool uses_any(const Distribution& distribution, const Names& names) const;

    const Installed& installed_;
    const spec::Target& target_;
    const catalogue::Catalogue& catalogue_;
};

const spec::PackageName& torch_name();
Names names_in(const Installed& installed);

} // namespace rwheel::env
