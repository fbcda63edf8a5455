#pragma once

#include "base/fs/path.h"
#include "base/text/json.h"
#include "gpu/detect/machine.h"

namespace rwheel::env {

/// What the start hook needs in order to drop an override of the GPU's target that torch has no kernels for.
struct OverrideGuard {
    /// The vendor's `target_variable`.
    std::string variable;
    /// The name of torch's `.dist-info`. Once another tool has replaced that torch, the guard does nothing.
    std::string torch;
    /// All the targets that it has kernels for.
    std::vector<std::string> kernels;

    static base::Path file_in(const base::Path& site);
    static std::optional<OverrideGuard> written_in(const base::Path& site);
    /// The same, if its torch is still there.
    static std::optional<OverrideGuard> in_force(const base::Path& site);

    /// What override.py decides under the machine's variables.
    [[nodiscard]] bool drops_override_on(const gpu::Machine& machine) const;
    [[nodiscard]] base::Json to_json() const;
    bool operator==(const OverrideGuard&) const = default;
};

} // namespace rwheel::env
