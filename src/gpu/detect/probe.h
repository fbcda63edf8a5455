#pragma once

#include "gpu/detect/machine.h"

#include <cstdint>
#include <optional>
#include <string_view>

/// The sources of detection. They list devices in the order of the vendor's runtime, and select none.
namespace rwheel::gpu {

/// What this operating system tells; each has its own file.
Machine probe_system(const Catalogue& catalogue, bool ask_drivers);
/// What Linux's `/sys`, `/proc` and `/dev` below `root` tell.
Machine read_sysfs(const Catalogue& catalogue, const base::Path& root);

/// Nothing for a vendor that the catalogue lacks, which is how virtual adapters are skipped.
std::optional<Device> device_from_pci(const Catalogue& catalogue, std::uint16_t vendor, std::uint16_t device);
/// The same for one of Windows's ids, such as `PCI\VEN_1002&DEV_7550&SUBSYS_54171849&REV_C0`.
std::optional<Device> device_from_pnp_id(const Catalogue& catalogue, std::string_view id);

} // namespace rwheel::gpu
