#pragma once

#include "spec/syntax_error.h"
#include "spec/user_requirement.h"

namespace rwheel::spec {

/// `UserRequirement::parse` for those who know where `text` stands in a file. Throws `SyntaxError`.
UserRequirement parse_user_requirement(std::string_view text, const base::Path& base, bool editable);

} // namespace rwheel::spec
