#pragma once

#include "gpu/ranking.h"
#include "ops/backend/solve.h"
#include "ops/backend/toolkits.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// `State::backend`, a JSON object with these members. Unknown ones are ignored, and missing ones are empty.
struct Memory {
    /// The version that it was written for. If another tool has replaced that torch, only `retarget` still counts.
    std::string torch;
    /// The vendor's URL; empty for the user's own indexes.
    std::string index;
    /// The last `--gpu`.
    std::string gpu;
    std::vector<std::string> targets;
    /// Whether the user has consented to `--retarget`.
    bool retarget = false;
    /// The requirement that this torch was installed in place of.
    std::string replaced;

    static Memory from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;
};

/// The backend that an environment has, from what it remembers, or else from its torch.
struct Current {
    /// Null if it is not installed.
    const env::Distribution* torch = nullptr;
    Memory memory;
    /// The indexes that it may have come from, likeliest first; none for the user's own.
    std::vector<gpu::VendorIndex> origins;
    std::optional<gpu::Toolkit> toolkit;
    /// Those that have device wheels installed.
    std::vector<std::string> device_targets;

    static Current read(const gpu::Catalogue& catalogue, const EnvironmentState& around);

    [[nodiscard]] bool exists() const { return torch || !origins.empty(); }
    /// The likeliest of `origins`.
    [[nodiscard]] std::optional<gpu::VendorIndex> origin() const;
    [[nodiscard]] gpu::Runtime runtime() const;
    /// Why the installed torch cannot use the hardware.
    [[nodiscard]] std::optional<gpu::Rejection> check(const gpu::Catalogue& catalogue, const gpu::Hardware& hardware,
                                                      spec::Os system) const;
    /// Whether an installed `member` of the set was built with the installed torch's toolkit.
    [[nodiscard]] bool shares_toolkit(const gpu::Catalogue& catalogue, const spec::Version& member,
                                      spec::Os system) const;
};

} // namespace rwheel::ops::backend
