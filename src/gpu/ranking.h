#pragma once

#include "gpu/gpu_spec.h"
#include "gpu/machine.h"

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace rwheel::gpu {

/// What builds are chosen for.
struct Hardware {
    Runtime runtime = Runtime::Cpu;
    /// All of one vendor; empty for the CPU.
    std::vector<std::string> targets;
    std::optional<spec::Version> driver;

    /// "gfx1100, gfx1201", or "the CPU".
    [[nodiscard]] std::string to_string() const;
};

Hardware hardware_of(const Catalogue& catalogue, const Machine& machine);
Hardware hardware_of(const Catalogue& catalogue, std::vector<std::string> targets,
                     const std::optional<spec::Version>& nvidia_driver);

/// An index of the catalogue with the placeholders of its URL filled.
struct VendorIndex {
    const Index* entry = nullptr;
    /// It ends in `/`, unless it names a page.
    std::string url;
    /// Such as "rocm7.2" or "amd-family/gfx110X-all".
    std::string name;
    std::string family;
    /// Where the whole index is for one toolkit.
    std::optional<Toolkit> toolkit;
};

/// The index that `url` names, or that holds the page or file at `url`.
std::optional<VendorIndex> recognise_index(const Catalogue& catalogue, std::string_view url);
/// PyTorch's index for a label such as "cu126", whether or not the catalogue ranks it.
std::optional<VendorIndex> index_for_label(const Catalogue& catalogue, std::string_view label, Channel channel);

struct OtherRuntime {
    Runtime built_for;
};
struct NoWheelsFor {
    spec::Os system;
};
struct NoKernelsFor {
    std::string target;
};
struct DriverTooOld {
    spec::Version found;
    spec::Version needed;
};
struct OtherChannel {
    Channel channel;
};

/// Why an index was passed over.
using Rejection = std::variant<OtherRuntime, NoWheelsFor, NoKernelsFor, DriverTooOld, OtherChannel>;
/// Reads on from the index's name: "has no kernels for gfx1201".
std::string describe(const Rejection& rejection);

/// Why the builds on `index` cannot use the hardware; nothing if they can. Any build can use a CPU.
std::optional<Rejection> check_index(const Catalogue& catalogue, const VendorIndex& index, const Hardware& hardware,
                                     spec::Os system);
/// The same for a build of which only the toolkit is known.
std::optional<Rejection> check_toolkit(const Catalogue& catalogue, const Toolkit& toolkit, const Hardware& hardware,
                                       spec::Os system);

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
Ranking rank_indexes(const Catalogue& catalogue, const Hardware& hardware, spec::Os system,
                     std::optional<Channel> channel);

} // namespace rwheel::gpu
