#pragma once

#include "ops/request.h"

namespace rwheel::ops {

/// `request`, under which each installed package comes from where it came from, and the same release has the hashes
/// that it had to have. It refers to `installed` and `state`.
Request with_index_pins(const Context& context, Request request, const env::Installed& installed,
                        const env::State& state);

/// Whether rwheel has installed the line's package from a wheel that the line's hashes rule out.
bool has_other_file(const spec::UserRequirement& line, const env::Installed& installed, const env::State& state);

/// Whether it is a name of the torch set or another that the catalogue finds the places for.
bool is_placed_by_catalogue(const catalogue::Catalogue& catalogue, const spec::PackageName& name);

} // namespace rwheel::ops
