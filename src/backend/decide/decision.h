#pragma once

#include "backend/decide/inputs.h"

namespace rwheel::backend {

/// What is known of the machine's GPUs. Files tell most of it at once, and asking the drivers takes far longer.
struct Gpus {
    const gpu::Machine& machine;
    bool drivers_were_asked = true;
};

/// How far a torch must be seen to suit the hardware.
enum class HardwareCheck {
    TrustUser,
    /// A new torch must be built for it.
    Toolkit,
    /// So must the installed one, and both must have kernels for every target.
    Kernels,
};

/// One place to look for the torch set.
struct Candidate {
    enum class Condition { None, VendorsAreDown, APackagePinsTorch };

    /// Nothing for the user's own indexes.
    std::optional<gpu::VendorIndex> index;
    /// Whether the installed torch stays, and only the rest of its set is looked for. That takes no listing.
    bool keeps_torch = false;
    HardwareCheck check = HardwareCheck::TrustUser;
    Condition only_if = Condition::None;
    /// Whether the user expects a vendor's index, and should be told if this serves instead.
    bool is_fallback = false;
};

/// What decided, in order of precedence. It is for messages alone.
enum class Reason { Hold, GpuOption, Retarget, Request, Environment, Machine, Nothing };

/// An index that the request names but cannot have.
struct Refusal {
    gpu::VendorIndex index;
    /// Reads on from the index's name.
    std::string why;
};

/// Where the torch set may come from, and what it must run on.
struct Decision {
    /// With the request as the decision leaves it.
    Inputs inputs;
    Reason reason = Reason::Nothing;
    /// Best first.
    std::vector<Candidate> candidates;
    gpu::Hardware hardware;
    /// Set if a driver's answer could change it: ask them, and decide again.
    bool needs_drivers = false;

    /// The one toolkit that will do, if `--gpu` names one.
    std::string only_toolkit;
    /// Whether the CPU build was asked for by name, so that gigabytes for a GPU are no substitute.
    bool names_cpu = false;
    /// Whether, of the builds on the user's own indexes, one for the hardware comes before a newer one.
    bool prefers_hardware = true;
    /// The `--gpu` to remember once torch is installed; nothing leaves the last one.
    std::optional<std::string> gpu;
    /// Whether to remember it even if torch stays.
    bool gpu_is_new = false;
    /// The pin that `--retarget` sets aside, if any.
    std::string replaced;

    std::vector<Refusal> refused;
    /// Whether no index has builds for the hardware.
    bool is_unserved = false;
    /// Whether the installed torch overrules the index that the request names.
    bool keeps_installed = false;
    std::vector<Message> messages;
};

/// The first of these decides: a hold; `--gpu`; torch named with an index, a URL or a local version; what the
/// environment has; the machine. Like the others here it is pure.
Decision decide(const Inputs& inputs, const Gpus& gpus);
/// For the GPUs alone, whatever the request names and whatever is installed.
Decision decide_by_hardware(const Inputs& inputs, const Gpus& gpus);
/// For a pin that has been replaced before: the same again, with no search. It has no candidate for any other request.
Decision decide_as_before(const Inputs& inputs, const Gpus& gpus);

/// What `--gpu` means, or else `auto`.
gpu::Hardware hardware_of(const Inputs& inputs, const gpu::Machine& machine);
/// The bridge that the request asks for or that the environment has; null if there is none.
const catalogue::Bridge* bridge_in_use(const Inputs& inputs, const gpu::Hardware& hardware);

} // namespace rwheel::backend
