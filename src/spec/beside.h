#pragma once

#include <string>

namespace rwheel::spec {

/// `name` as seen from the file at `location`. Each is a path or a URL, and a `file:` URL in `name` gives its path.
std::string beside(const std::string& location, const std::string& name);

} // namespace rwheel::spec
