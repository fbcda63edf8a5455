#pragma once

#include "env/verify/check_plan.h"

#include <functional>
#include <map>
#include <set>
#include <string>

namespace rwheel::env {

/// What each distribution's last check depended on, so that a change need repeat only the checks that it touches.
///
/// A check's trace is a set of words:
///
///     NAME                a top-level module that it loaded or looked for in vain, or whose files it read
///     distribution:NAME   one whose metadata it asked for
///     plugin:GROUP        entry points that it listed; all of them if the group is empty
///     *                   it may depend on more than the other words tell
///
/// A distribution offers words of the same kinds, and changing it touches the traces that have one of those.
///
/// A `.pth` file that runs code touches every check.
///
/// torch looks for dozens of packages, and each check that loads it takes seconds. So such a check also keeps its
/// probers, stored as `seekers`: the modules of torch that did the looking, or had a helper do it, which is a package
/// that they loaded. If it is touched only by an arrival that only those looked for, and the modules that it loaded of
/// its own do not ask what they found, importing the probers stands in for it.
///
/// `.rwheel/imports.json` holds the traces, and the distributions that they were taken among. So a change that was not
/// verified, by any tool or by an edit, shows; and without the file there is only more to check.
class ImportRecords {
public:
    static ImportRecords load(const Environment& environment);
    /// It needs no lock, as the stamps show records that are behind. Failing to write it is no error.
    void save(const Environment& environment) const;

    struct Touched {
        Names checks;
        /// Those that their probers may stand in for.
        std::map<spec::PackageName, std::set<std::string>> probers;
        /// Those of the change that can be used with no import, as a shared library or a data file is.
        Names untraceable;
    };
    /// Brings the records up to `installed`, and returns what `changed` touches. Traces that any other change touches
    /// are no longer whole. `former_modules` are what the changed ones had before.
    Touched catch_up(const Installed& installed, const Names& changed, const std::set<std::string>& former_modules);

    /// Those whose trace tells all that their check depends on.
    [[nodiscard]] Names traced() const;

    /// Whether the last check of its distribution has passed all of this, and since then nothing has changed but
    /// through changes that were verified. Call `catch_up` first.
    [[nodiscard]] bool vouches_for(const Check& check) const;

    /// A run of all checks on the GPU that found nothing amiss.
    struct GpuRecord {
        /// A hash of the machine and the variables.
        std::string conditions;
        /// Of the GPUs that torch listed; empty on a machine without one.
        std::vector<std::string> targets;
    };
    /// `catch_up` drops it after any change.
    [[nodiscard]] const std::optional<GpuRecord>& gpu() const { return gpu_; }
    void record_gpu(std::optional<GpuRecord> record) { gpu_ = std::move(record); }

    /// Those whose files were seen to have their hashes, and have the same sizes and times still.
    [[nodiscard]] Names intact() const;
    void note_intact(const Names& names);
    /// For when an import has failed for a reason that they may not show.
    void stop_vouching() { surroundings_.clear(); }

    [[nodiscard]] bool has_used_torch(const spec::PackageName& name) const;
    /// Of its last check; empty if that passed.
    [[nodiscard]] std::string failure_of(const spec::PackageName& name) const;
    /// `failure` is empty if it passed.
    void record(const Distribution& distribution, const Check& check, const CheckResult& result, std::string failure);
    /// For one whose probers have passed in its stead.
    void extend(const spec::PackageName& name, const CheckResult& result);

private:
    using Words = std::set<std::string>;
    struct Entry {
        /// Tells this installation of it from any other.
        std::string stamp;
        Words offers;
        /// Empty if it has not been checked.
        Words trace;
        std::string failure;
        std::map<std::string, Words> probers;
        /// Its own modules, if they led to torch.
        Words loaded;
        /// The modules, scripts and uses that it has passed. Any change that was not verified empties this.
        Words passed;
        bool is_intact = false;
    };
    /// Those of `helpers` that load one of `touched` besides their helpers, as that may pass on what these found.
    [[nodiscard]] Names with_other_ways_to(const std::map<spec::PackageName, Words>& helpers,
                                           const Names& touched) const;
    /// Takes out the entries that are out of date and adds those that are missing. It calls `on_change` for each.
    void renew(const Installed& installed, const Names& changed,
               const std::function<void(const spec::PackageName&, const Words& offers, bool is_gone)>& on_change);

    base::Path site_;
    std::string surroundings_;
    std::string interpreter_;
    std::optional<GpuRecord> gpu_;
    std::map<spec::PackageName, Entry> entries_;
};

} // namespace rwheel::env
