#pragma once

#include "ops/backend/job.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// One place to look for the torch set.
struct Step {
    /// Nothing for the user's own indexes.
    std::optional<gpu::VendorIndex> index;
    /// With the installed toolkit only, which takes no listing.
    bool stay = false;

    bool operator==(const Step&) const = default;
};

enum class Decider { Hold, GpuOption, Request, Environment, Nothing };

/// Where the torch set may come from, and what it must run on.
struct Choice {
    Decider decider = Decider::Nothing;
    /// Best first.
    std::vector<Step> steps;
    gpu::Hardware hardware;
    /// Whether a torch that cannot use `hardware` is refused.
    bool enforce = true;
    /// Whether the user's indexes supply the torch set only when no vendor's does.
    bool users_stand_in = true;
    /// The one toolkit that will do, if `--gpu` names one.
    std::string only_toolkit;
    /// The `--gpu` that decided.
    std::string gpu;
    /// What the request names but cannot have, and why.
    struct Refusal {
        gpu::VendorIndex index;
        std::string why;
    };
    std::vector<Refusal> refused;
    /// Whether the installed torch overrules the index that the request names.
    bool keeps_installed = false;
};

/// A hold decides; then `--gpu`; then torch named with an index, URL or local version; then the environment.
Choice choose(const Job& job);

/// The choice for the GPUs alone, whatever the request names and whatever is installed.
Choice choose_by_hardware(const Job& job);

} // namespace rwheel::ops::backend
