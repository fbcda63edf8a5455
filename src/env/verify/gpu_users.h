#pragma once

#include "env/verify/gpu_examiner.h"
#include "gpu/kernels.h"

/// Whether the packages that use the GPU can: they have kernels for the card, and the toolkit's libraries that they
/// load. An import shows neither.
namespace rwheel::env {

using CodeByName = std::map<spec::PackageName, wheel::GpuCode>;

/// As it is installed, with the kernels that device wheels have put into its folder. `stored` saves reading it again.
wheel::GpuCode own_code_of(const catalogue::Catalogue& catalogue, const Distribution& distribution,
                           const CodeByName& stored = {});

/// The findings on the files of those of `names` that are installed. No GPU is needed, and no code runs.
std::vector<Finding> examine_gpu_code(const catalogue::Catalogue& catalogue, const Installed& installed,
                                      const Names& names, const CodeByName& stored, const GpuTarget& gpu,
                                      const MachineSource& machine);

/// One for each of `names` that the catalogue has a real call of, on that runtime. Each is to run alone.
std::vector<Check> calls_on_gpu(const catalogue::Catalogue& catalogue, const Installed& installed, const Names& names,
                                catalogue::Runtime runtime);

} // namespace rwheel::env
