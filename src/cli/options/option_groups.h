#pragma once

#include "cli/options/command.h"

/// Options that several commands share.
namespace rwheel::cli::groups {

OptionGroup general();
OptionGroup environment();
OptionGroup network();
OptionGroup indexes();
OptionGroup gpu();
OptionGroup inputs();
OptionGroup builds();
OptionGroup changes();

/// `own`, and all that goes into a request.
std::vector<OptionGroup> resolving(std::vector<OptionGroup> own);

} // namespace rwheel::cli::groups
