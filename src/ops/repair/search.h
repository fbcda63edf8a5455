#pragma once

#include "ops/repair/bisection.h"
#include "ops/repair/releases.h"
#include "ops/repair/trial_runner.h"

namespace rwheel::ops {

/// Whether it is a failed import that other packages could be the cause of, and not the machine.
bool is_of_versions(const env::Finding& failure);
/// Whether nothing but the package's own code has a part in it, as when that is too old for the Python, or has
/// lost a module that a program uses.
bool fails_by_itself(const env::Finding& failure);
/// Whether it is between a package and the torch set, so that older dependencies cannot help.
bool is_of_torch_set(const catalogue::Catalogue& catalogue, const env::Finding& failure);
/// Whether the indexes may be asked for them, as it came from one, or from a file that is gone and that one may list.
bool has_other_versions(const env::Distribution& installed, const catalogue::Catalogue& catalogue);

/// The ways to get past one failed import. Each gives a result where that failure is gone, though the import may
/// now fail for another culprit; or nothing.
class CureSearch {
public:
    CureSearch(const Installation& installation, TrialRunner& runner);

    /// Adds the catalogue's distribution for the missing module.
    std::optional<TrialResult> by_provider(const TrialResult& from, const env::Finding& failure);
    /// Takes a release that brings along the missing system library.
    std::optional<TrialResult> by_bundle(const TrialResult& from, const env::Finding& failure);
    /// Adds the catalogue's alias for a name that has moved.
    std::optional<TrialResult> by_alias(const TrialResult& from, const env::Finding& failure);
    /// Finds the first later series of `name` without the failure, for a package that an old repository holds back.
    std::optional<TrialResult> by_later_release(const TrialResult& from, const env::Finding& failure,
                                                const spec::PackageName& name);
    /// Finds the suspect's newest version without the failure.
    std::optional<TrialResult> by_version(const TrialResult& from, const env::Finding& failure,
                                          const env::Suspect& suspect);
    /// Takes the failing package's dependencies as they were when it last worked, or else when it was released, and
    /// then as few of those as will do.
    std::optional<TrialResult> by_date(const TrialResult& from, const env::Finding& failure);

private:
    /// The usable releases that the user, the bounds and `users` allow, with the result's own.
    std::vector<DatedRelease> candidates(const TrialResult& from, const spec::PackageName& name,
                                         const env::Names& users, bool may_compile);
    Bisection::Leads leads_for(const TrialResult& from, const env::Finding& failure, const env::Suspect& suspect,
                               const std::vector<DatedRelease>& releases);
    std::optional<std::int64_t> date_of(const TrialResult& from, const spec::PackageName& name);
    [[nodiscard]] bool is_fixed(const TrialResult& from, const spec::PackageName& name) const;
    [[nodiscard]] env::Names dependencies_of(const TrialResult& from, const spec::PackageName& name) const;
    std::vector<spec::Requirement> steps_back(const TrialResult& from, const env::Finding& failure);
    /// Takes each of the few packages that `best` holds back as far forward again as it can go.
    TrialResult loosened(const TrialResult& from, TrialResult best, std::vector<spec::Requirement> limits,
                         const spec::PackageName& target);
    [[nodiscard]] bool is_past(const env::Finding& earlier, const TrialResult& result,
                               const spec::PackageName& culprit) const;
    void note_pin(const TrialResult& from, const spec::PackageName& name);

    const Installation& installation_;
    const catalogue::Catalogue& catalogue_;
    TrialRunner& runner_;
    ReleaseLists releases_;
};

} // namespace rwheel::ops
