#pragma once

#include "wheel/gpu_code/gpu_code.h"
#include "wheel/gpu_code/region.h"

/// The vendors' containers of GPU code. Only their tables of contents are read.
namespace rwheel::wheel {

/// NVIDIA's fat binaries, one after another.
KernelCounts read_fat_binaries(Region section);

/// Clang's offload bundles, plain or compressed, one after another.
KernelCounts read_offload_bundles(Region section);
bool is_offload_bundle(std::string_view start);

/// The note section of a code object for an AMD GPU.
KernelCounts read_code_object_note(const Region& section);

/// A `.kpack` archive, in which AMD's device wheels hold the kernels that were taken out of a library.
KernelCounts read_kernel_pack(const Region& file);

} // namespace rwheel::wheel
