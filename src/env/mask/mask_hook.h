#pragma once

#include "env/environment.h"
#include "env/mask/override_guard.h"
#include "env/state.h"

/// The files that make an environment set its mask and drop a harmful override before torch loads, whoever starts its
/// Python:
///
///     rwheel-gpu-mask.pth     imports the package below
///     _rwheel_gpu_mask/       start.py as `__init__.py`; choice.py and mask.json; override.py and override.json
///
/// They follow from the saved state and the installed torch, so they are no part of a transaction, and writing them
/// again mends any tear.
namespace rwheel::env {

inline constexpr const char* mask_hook_package = "_rwheel_gpu_mask";
/// With this, the hook sets no mask.
inline constexpr std::pair<const char*, const char*> mask_hook_off{"RWHEEL_GPU_MASK", "off"};
/// With this, the hook takes CUDA_VISIBLE_DEVICES to be set by a program, and not by the user.
inline constexpr std::pair<const char*, const char*> gpu_is_unchosen{"RWHEEL_GPU_UNCHOSEN", "1"};

/// The one that the environment sets: Python reads no `.pth` file in a `--target` folder.
std::optional<gpu::Mask> mask_in_force(const Environment& environment, const State& state);

/// Writes or removes the files. `is_fresh` says that the mask's value is known to suit the hardware as it is now;
/// if not, the next import of torch finds out.
void update_mask_hook(const Environment& environment, const State& state, const std::optional<OverrideGuard>& guard,
                      bool is_fresh = false);
/// The same, with the guard that it has.
void update_mask_hook(const Environment& environment, const State& state);
/// Whether the hook sets just the state's mask, but with the code of another release.
bool mask_hook_is_outdated(const Environment& environment, const State& state);

/// While it lives the hook has `guard`, so that the checks of a change meet what programs will.
class GuardOnTrial {
public:
    GuardOnTrial(const Environment& environment, const State& state, const std::optional<OverrideGuard>& guard);
    GuardOnTrial(const GuardOnTrial&) = delete;
    GuardOnTrial& operator=(const GuardOnTrial&) = delete;
    ~GuardOnTrial();

private:
    const Environment& environment_;
    const State& state_;
    std::optional<OverrideGuard> before_;
    bool has_swapped_;
};

/// A program passes the mask, and its own count of GPUs, on to an rwheel that it starts, where they would be taken for
/// the user's.
void drop_inherited_mask();

} // namespace rwheel::env
