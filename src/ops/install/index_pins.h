#pragma once

#include "ops/solve.h"

namespace rwheel::ops {

/// What to do about a package that another tool took from an index, and so left no record of which.
enum class UnknownIndex {
    /// Any index in use supplies it, as that tool would have it.
    Any,
    /// Only one that lists the installed version.
    Proven,
};

/// `request`, under which each installed package comes from where it came from, and the same release has the hashes
/// that it had to have. It refers to `installed` and `state`.
Request with_index_pins(const Context& context, Request request, const env::Installed& installed,
                        const env::State& state, UnknownIndex unknown = UnknownIndex::Any);

/// For a package that another tool has installed, and a wheel of the same version that nobody has named. Throws unless
/// they share some code.
void require_same_project(const env::Distribution& installed, const wheel::StoredWheel& wheel,
                          const resolver::Artifact& artifact);

/// Whether it is a name of the torch set or another that the catalogue finds the places for.
bool is_placed_by_catalogue(const gpu::Catalogue& catalogue, const spec::PackageName& name);

} // namespace rwheel::ops
