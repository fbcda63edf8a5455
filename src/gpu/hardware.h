#pragma once

#include "gpu/detect/machine.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::gpu {

/// What builds are chosen for.
struct Hardware {
    catalogue::Runtime runtime = catalogue::Runtime::Cpu;
    /// All of one vendor; empty for the CPU.
    std::vector<std::string> targets;
    std::optional<catalogue::DriverVersion> driver;
    /// A variable has some card run another target's kernels. These are the other side of that, whose kernels come too
    /// where they are packages of their own, so that the environment works with the variable and without.
    std::vector<std::string> spare_targets;

    /// Its targets, if a build for `wanted` can use them; else none.
    [[nodiscard]] std::vector<std::string> targets_for(catalogue::Runtime wanted) const {
        return wanted == runtime ? targets : std::vector<std::string>();
    }
    /// "gfx1100, gfx1201", or "the CPU".
    [[nodiscard]] std::string to_string() const;
};

/// A target that is newer than the catalogue counts too, if it fits a pattern that an index has.
std::optional<catalogue::Runtime> runtime_of_target(const catalogue::Catalogue& catalogue, std::string_view target);
Hardware hardware_of(const catalogue::Catalogue& catalogue, const Machine& machine);
Hardware hardware_of(const catalogue::Catalogue& catalogue, std::vector<std::string> targets,
                     const std::optional<catalogue::DriverVersion>& nvidia_driver);

} // namespace rwheel::gpu
