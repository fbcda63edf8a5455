#pragma once

#include "gpu/gpu_spec.h"
#include "gpu/hardware.h"
#include "gpu/vendor_index.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace rwheel::gpu {

struct OtherRuntime {
    catalogue::Runtime built_for;
};
struct NoWheelsFor {
    spec::Os system;
};
struct NoKernelsFor {
    std::string target;
};
struct DriverTooOld {
    catalogue::DriverVersion found;
    catalogue::DriverVersion needed;
};
struct OtherChannel {
    catalogue::Channel channel;
};

/// Why an index was passed over.
using Rejection = std::variant<OtherRuntime, NoWheelsFor, NoKernelsFor, DriverTooOld, OtherChannel>;
/// Reads on from the index's name: "has no kernels for gfx1201".
std::string describe(const Rejection& rejection);

/// Why the builds on `index` cannot use the hardware; nothing if they can. Any build can use a CPU.
/// Without `torch`, one version that can is enough.
std::optional<Rejection> check_index(const catalogue::Catalogue& catalogue, const VendorIndex& index,
                                     const Hardware& hardware, spec::Os system,
                                     const std::optional<spec::Version>& torch = {});
/// The same for a build of which only the toolkit is known.
std::optional<Rejection> check_toolkit(const catalogue::Catalogue& catalogue, const catalogue::Toolkit& toolkit,
                                       const Hardware& hardware, spec::Os system,
                                       const std::optional<spec::Version>& torch = {});

struct PassedOver {
    VendorIndex index;
    Rejection rejection;
};

struct Ranking {
    /// Best first; each entry's `reason` explains its place.
    std::vector<VendorIndex> ranked;
    /// The other indexes of the same runtime.
    std::vector<PassedOver> passed_over;
};

/// With no `channel`, nightly indexes are ranked only where no stable one serves the hardware.
Ranking rank_indexes(const catalogue::Catalogue& catalogue, const Hardware& hardware, spec::Os system,
                     std::optional<catalogue::Channel> channel);

/// Whether some index has builds for it.
bool is_served(const catalogue::Catalogue& catalogue, const Hardware& hardware, spec::Os system);

} // namespace rwheel::gpu
