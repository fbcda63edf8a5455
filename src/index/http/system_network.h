#pragma once

#include "base/fs/path.h"

#include <optional>
#include <string>
#include <string_view>

/// The system's own network settings, which libcurl does not read.
namespace rwheel::index {

/// Nothing where the TLS library asks the system itself. One binary runs on every Linux, so no path is built in.
std::optional<base::Path> system_ca_bundle();
/// For when neither an option nor a variable names a proxy.
std::optional<std::string> system_proxy(std::string_view url);

} // namespace rwheel::index
