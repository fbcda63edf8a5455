#pragma once

#include "backend/goal.h"
#include "backend/solution.h"

// A recent release of what was named, and a plug-in's line, count for more than the newest torch and toolkit.
namespace rwheel::backend {

/// Constraints for looking further: that the named packages which its torch has held back be newer, and no other older.
/// Nothing if its torch has cost nothing.
std::optional<Demands> wishes_beyond(const catalogue::Catalogue& catalogue, const resolver::Resolution& resolution,
                                     bool is_new_folder);

/// Takes those out of `solution` again, and says what it has gained over `first`.
void tell_trade(const resolver::Resolution& first, Solution& solution);

} // namespace rwheel::backend
