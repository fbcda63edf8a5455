#pragma once

#include "ops/undo/reversal.h"

namespace rwheel::ops {

/// The reversal of some changes from under later ones, and why parts of them stay.
struct TakeBack {
    Reversal reversal;
    /// For each package that stays, the later changes that have moved it or need it.
    std::map<spec::PackageName, std::set<std::int64_t>> keepers;

    /// `ids` are among `State::unjudged`. A request keeps any package but those in `overruled`.
    static TakeBack of(const LockedEnvironment& place, const std::set<std::int64_t>& ids, const env::Names& overruled);
    [[nodiscard]] env::State state_after(const LockedEnvironment& place, const std::string& reason) const;
};

/// Whether that request for `name` is of one of the lines that are reversed.
bool has_asked(const Reversal& reversal, const env::UserRequest& request, const spec::PackageName& name);

} // namespace rwheel::ops
