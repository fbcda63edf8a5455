#pragma once

#include "catalogue/catalogue.h"
#include "spec/target.h"

/// The `{names}` in the catalogue's texts about extensions; catalogue.toml lists them.
namespace rwheel::gpu {

std::string fill_in(std::string_view text, const catalogue::Situation& situation);

/// The URLs that a source stands for; none if it has nothing for this situation. `pin` is a version that the user
/// wants.
std::vector<std::string> urls_of(const catalogue::ExtensionSource& source, const catalogue::Extension& extension,
                                 catalogue::Situation situation, const spec::Target& target,
                                 const std::optional<spec::Version>& pin);

} // namespace rwheel::gpu
