#pragma once

#include "base/text/json.h"
#include "spec/requirements_file.h"

namespace rwheel::spec {

/// What a project asks for in another tool's file, in the terms of a requirements file. The readers throw, naming
/// `file`.
struct Declaration : RequirementsFile {
    /// The URL of the one index of each package that is tied to one.
    std::map<PackageName, std::string> homes;
    SpecifierSet python;
    /// A lock's versions with their hashes, which bind only the packages that are needed.
    std::vector<UserRequirement> locked;

    /// `[tool.poetry]`, without its groups and optional dependencies.
    static Declaration from_poetry(const base::Json& table, const base::Path& file);
    /// Without `[dev-packages]`.
    static Declaration from_pipfile(const base::Json& root, const base::Path& file);

    void add_poetry_lock(const base::Json& root, const base::Path& file);
    void add_pipfile_lock(const base::Json& root, const base::Path& file);
};

} // namespace rwheel::spec
