#pragma once

#include "backend/solution.h"
#include "gpu/ranking.h"

namespace rwheel::backend {

/// As `Memory::gpu`: the user has chosen a torch whatever the machine, and no preference moves it.
inline constexpr const char* default_gpu = "default";

/// `State::backend`, a JSON object with these members. Unknown ones are ignored, and missing ones are empty.
struct Memory {
    /// The version that it was written for. If another tool has replaced that torch, only `retarget` still counts.
    std::string torch;
    /// The vendor's URL; empty for the user's own indexes.
    std::string index;
    /// Where that index was asked, if elsewhere or as one flat page.
    std::string mirror;
    bool mirror_is_flat = false;
    /// The last `--gpu`, given or implied.
    std::string gpu;
    std::vector<std::string> targets;
    /// Whether the user has consented to `--retarget`.
    bool retarget = false;
    /// The requirement that this torch was installed in place of.
    std::string replaced;
    /// The releases, as `NAME==VERSION`, whose pins on the torch set were set aside for it.
    std::vector<std::string> unpinned;

    static Memory from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;
};

/// The backend that an environment has, from what it remembers, or else from its torch.
struct InstalledTorch {
    /// Null if it is not installed.
    const env::Distribution* distribution = nullptr;
    Memory memory;
    /// The indexes that it may have come from, likeliest first; none for the user's own.
    std::vector<gpu::VendorIndex> origins;
    /// For a vendor's build that came from the user's own indexes, where the rest of its set is.
    std::vector<gpu::VendorIndex> twins;
    std::optional<catalogue::Toolkit> toolkit;
    /// Those that have device wheels installed.
    std::vector<std::string> device_targets;

    /// It reads no file but torch's `version.py`.
    static InstalledTorch read(const catalogue::Catalogue& catalogue, const EnvironmentState& environment);

    [[nodiscard]] bool exists() const { return distribution || !origins.empty(); }
    [[nodiscard]] const spec::Version& version() const { return distribution->version(); }
    /// The likeliest of `origins`.
    [[nodiscard]] std::optional<gpu::VendorIndex> origin() const;
    [[nodiscard]] catalogue::Runtime runtime() const;
    [[nodiscard]] std::optional<TorchBuild> build() const;
    /// Why it cannot use the hardware. Its libraries are read only if the catalogue says that it lacks kernels.
    [[nodiscard]] std::optional<gpu::Rejection> check(const catalogue::Catalogue& catalogue,
                                                      const gpu::Hardware& hardware, spec::Os system) const;
    /// Whether an installed `member` of the set was built with its toolkit.
    [[nodiscard]] bool shares_toolkit(const catalogue::Catalogue& catalogue, const spec::Version& member,
                                      spec::Os system) const;
};

} // namespace rwheel::backend
