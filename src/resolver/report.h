#pragma once

#include "resolver/guards.h"

namespace rwheel::resolver {

/// Has `resolution` tell what became of each guard, which newer releases it has passed over, and what it leaves
/// `broken`. `unguarded` is what it would have been with no care for what is installed.
void report(const std::vector<Guard>& guards, const std::vector<Guard>& broken, const Resolution& unguarded,
            const ResolveContext& context, Resolution& resolution);

} // namespace rwheel::resolver
