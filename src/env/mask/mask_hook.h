#pragma once

#include "env/environment.h"
#include "env/state.h"

/// The files that make an environment set its mask before torch loads, whoever starts its Python:
///
///     rwheel-gpu-mask.pth     imports the package below
///     _rwheel_gpu_mask/       start.py as `__init__.py`, choice.py, and the mask as mask.json
///
/// They follow from the saved state alone, so they are no part of a transaction, and writing them again mends any tear.
namespace rwheel::env {

/// With this, the hook does nothing.
inline constexpr std::pair<const char*, const char*> mask_hook_off{"RWHEEL_GPU_MASK", "off"};

/// The one that the environment sets: Python reads no `.pth` file in a `--target` folder.
std::optional<gpu::Mask> mask_in_force(const Environment& environment, const State& state);

/// Writes or removes the files. `is_fresh` says that the mask's value is known to suit the hardware as it is now;
/// if not, the next import of torch finds out.
void update_mask_hook(const Environment& environment, const State& state, bool is_fresh = false);

/// A program that has loaded torch passes the mask on to an rwheel that it starts, where it would count as the user's.
void drop_inherited_mask();

} // namespace rwheel::env
