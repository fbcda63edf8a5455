#pragma once

#include "env/environment.h"
#include "ops/request.h"
#include "ops/workspace/repository.h"
#include "spec/declaration.h"

/// The files of conda, Poetry and Pipenv, and the other places where a repository says what it needs.
namespace rwheel::ops {

/// Whether a file of this name, in lower case, is for `read_declaration`.
bool is_other_tools_file(std::string_view name);
/// A conda file, a Pipfile, a pyproject.toml with Poetry's tables, or the lock of either beside it.
spec::Declaration read_declaration(const Context& context, const base::Path& file);
void add_declaration(const Context& context, spec::Declaration declaration, Request& request);

/// Adds the repository's lines, and the project itself. Returns the Pythons that it names.
spec::SpecifierSet add_repository(const Context& context, const Repository& repository,
                                  const env::Environment& environment, Request& request);

} // namespace rwheel::ops
