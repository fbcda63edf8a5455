#pragma once

#include "gpu/detect/machine.h"

#include <cstdint>
#include <optional>
#include <string_view>

/// The sources of detection. They list devices in the order of the vendor's runtime, and select none.
namespace rwheel::gpu {

/// What Linux's `/sys`, `/proc` and `/dev` tell.
void read_sysfs(const catalogue::Catalogue& catalogue, Machine& machine);
/// Adds the devices in an answer to `questions::adapters`.
void adopt_adapters(const catalogue::Catalogue& catalogue, const base::Json& answer, Machine& machine);
/// NVIDIA's driver knows the generation of a card that is newer than the catalogue, and which cards a container has. So
/// its answer replaces what was known of its devices. Without one they stay, with a fault if the driver has failed.
void adopt_nvidia_answer(const base::Json& answer, Machine& machine);

/// Nothing for a vendor that the catalogue lacks, which is how virtual adapters are skipped.
std::optional<Device> device_from_pci(const catalogue::Catalogue& catalogue, std::uint16_t vendor,
                                      std::uint16_t device);
/// The same for one of Windows's ids, such as `PCI\VEN_1002&DEV_7550&SUBSYS_54171849&REV_C0`.
std::optional<Device> device_from_pnp_id(const catalogue::Catalogue& catalogue, std::string_view id);

} // namespace rwheel::gpu
