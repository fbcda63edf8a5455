#pragma once

#include "base/text/json.h"
#include "gpu/detect/machine.h"

namespace rwheel::gpu {

/// A variable that makes the card which a build is for the runtime's device 0, by hiding the other GPUs.
struct Mask {
    std::string variable;
    std::string value;
    /// What it leaves visible, so that the value can be found again on other hardware.
    std::vector<std::string> targets;
    /// All that the runtime reads as masks. If one is set, the user has chosen.
    std::vector<std::string> rivals;

    static std::optional<Mask> from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;
    /// "HIP_VISIBLE_DEVICES=1".
    [[nodiscard]] std::string to_string() const { return variable + "=" + value; }
    bool operator==(const Mask&) const = default;
};

/// Those of a build's targets that programs should get: a small or integrated GPU counts only if there is no other.
std::vector<std::string> preferred_targets(const catalogue::Catalogue& catalogue, std::vector<std::string> targets);

/// The masks that may bring one of `targets` to the front, likeliest first. `seen` is the runtime's own list; if it
/// could give none, each of the machine's numbers is tried.
std::vector<Mask> masks_to_try(const catalogue::Catalogue& catalogue, const Machine& machine,
                               catalogue::Runtime runtime, const std::vector<std::string>& targets,
                               const std::vector<std::string>& seen);

/// The mask that the system's order calls for; nothing if that order is unknown, or starts with one of `targets`.
std::optional<Mask> mask_by_system_order(const catalogue::Catalogue& catalogue, const Machine& machine,
                                         catalogue::Runtime runtime, const std::vector<std::string>& targets);

/// Whether a variable of the user's hides or orders that runtime's GPUs.
bool user_has_mask(const catalogue::Catalogue& catalogue, const Machine& machine, catalogue::Runtime runtime);

} // namespace rwheel::gpu
