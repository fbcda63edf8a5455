#pragma once

#include "base/text/json.h"
#include "spec/user_requirement.h"

/// A dependency as Poetry and Pipenv write it in TOML: `name = "^1.2"`, or `name = {version = "*", extras = ["a"]}`.
namespace rwheel::spec {

/// PEP 440's forms, and Poetry's `^1.2`, `~1.2`, `1.2.*` and `*`. Of `a || b` it gives the range that spans both.
base::Result<SpecifierSet> parse_poetry_versions(std::string_view text);

/// A relative path starts from `folder`. Throws, naming the package.
UserRequirement requirement_in_table(std::string_view name, const base::Json& entry, const base::Path& folder);

} // namespace rwheel::spec
