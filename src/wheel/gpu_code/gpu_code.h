#pragma once

#include "base/text/json.h"
#include "wheel/byte_source.h"
#include "wheel/stored_wheel.h"

#include <map>

namespace rwheel::wheel {

/// By the compiler's name for a target, how many of a file's source files were compiled for it: `sm_90a`, `compute_120`
/// for PTX, `gfx1100`, `gfx11-generic`, or `amdgcnspirv`.
using KernelCounts = std::map<std::string, std::uint32_t>;

/// What one library, or one file of kernels, says of itself.
struct Binary {
    std::string path;
    KernelCounts kernels;
    /// The libraries that it is linked with.
    std::vector<std::string> imports;
    /// Those that its constants name, which it may load later.
    std::vector<std::string> mentions;

    /// Empty for a file of another kind or a damaged one, as a part of the truth would look like a lack of kernels.
    static Binary read(ByteSource& source);
    [[nodiscard]] base::Json to_json() const;
};

/// The binaries of a distribution.
using GpuCode = std::vector<Binary>;

/// Of those among `paths` that are named like libraries or files of kernels. One that cannot be read is left out.
GpuCode read_gpu_code(const base::Path& root, const std::vector<std::string>& paths);

/// It is read once, and kept as JSON in the entry's `side/gpu-code-v1`.
GpuCode gpu_code_of(const StoredWheel& wheel);

} // namespace rwheel::wheel
