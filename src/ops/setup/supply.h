#pragma once

#include "env/verify/uses.h"
#include "ops/request.h"
#include "ops/workspace/workspace.h"

/// What supplies the modules that a program imports and nobody lists. A name is never guessed from an import.
namespace rwheel::ops {

struct Supply {
    std::vector<spec::Requirement> packages;
    /// The first use of each module that nothing is known to supply.
    std::vector<env::Use> unknown;
};

/// Only a repository's program draws on the catalogue's whole table. Nothing is added beside a package in `listed` or
/// `installed` that has the module too.
Supply supply_for(const catalogue::Catalogue& catalogue, const env::ProgramImports& imports, bool is_repository,
                  const Demands& listed, const env::Installed& installed);

/// The smallest extras of `project` that bring `wanted`, as far as it does not need those anyway. Of equal ones, that
/// named `cpu` is for a machine without a GPU.
std::set<spec::PackageName> extras_with(const spec::CoreMetadata& project, const std::vector<spec::PackageName>& wanted,
                                        std::set<spec::PackageName> chosen, bool has_gpu);

} // namespace rwheel::ops
