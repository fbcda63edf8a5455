#pragma once

#include "env/packages/installed.h"
#include "env/state.h"
#include "ops/context.h"

#include <map>
#include <string>
#include <vector>

namespace rwheel::ops {

/// The installed packages whose names may be a stranger's on PyPI, each with the index or the wheel that it came from.
using PrivateSources = std::map<spec::PackageName, std::string>;

/// Without those whose source one of `known`, such as a URL or the text of a lock, has in it.
PrivateSources private_sources(const catalogue::Catalogue& catalogue, const env::Installed& installed,
                               const env::State& state, const std::vector<std::string>& known);

} // namespace rwheel::ops
