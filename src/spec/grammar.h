#pragma once

#include "spec/requirement.h"
#include "spec/syntax_error.h"

#include <string_view>

/// The grammar of PEP 508. Both functions throw `SyntaxError`.
namespace rwheel::spec {

Requirement parse_requirement(std::string_view text);
Marker parse_marker(std::string_view text);

} // namespace rwheel::spec
