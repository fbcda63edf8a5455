#pragma once

#include "ops/change/trial.h"

namespace rwheel::ops {

struct DatedRelease {
    spec::Version version;
    /// Seconds since 1970; nothing if the index does not tell.
    std::optional<std::int64_t> uploaded;
    /// Whether a repair may take it: it is final, and has a wheel for this Python or is quick to build.
    bool is_usable = false;
    /// Its build may need a compiler, so it is worth a trial only if its package is certain to be at fault.
    bool may_need_compiler = false;
};

/// What the indexes list of the packages that a repair is concerned with.
class ReleaseLists {
public:
    explicit ReleaseLists(const Installation& installation);

    void prefetch(const spec::PackageName& name, const Solution& solution) const;
    /// Oldest first, and without local versions.
    const std::vector<DatedRelease>& of(const spec::PackageName& name, const Solution& solution);
    std::optional<std::int64_t> date_of(const spec::PackageName& name, const spec::Version& version,
                                        const Solution& solution);

private:
    [[nodiscard]] std::vector<index::Location> places_of(const spec::PackageName& name, const Solution& solution) const;

    const Installation& installation_;
    resolver::Indexes users_;
    decltype(Goal::index_pin) index_pin_;
    std::map<spec::PackageName, std::vector<DatedRelease>> known_;
};

/// The place of the newest that was there a week after `date`, else the first. Nothing if none has a date.
std::optional<std::size_t> current_at(const std::vector<DatedRelease>& releases, std::int64_t date);

} // namespace rwheel::ops
