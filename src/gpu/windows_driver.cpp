#include "gpu/windows_driver.h"

#include "base/format.h"
#include "base/text.h"

namespace rwheel::gpu {

std::optional<spec::Version> nvidia_driver_from_windows(std::string_view windows_version) {
    const auto fields = base::split(windows_version, '.');
    const auto high = fields.size() == 4 ? base::parse_unsigned(fields[2]) : std::nullopt;
    const auto low = fields.size() == 4 ? base::parse_unsigned(fields[3]) : std::nullopt;
    if (!high || !low) {
        return std::nullopt;
    }
    // The last field loses its leading zeros.
    const std::uint64_t digits = (*high % 10 * 10000) + *low;
    return spec::Version::parse(fmt::format("{}.{}", digits / 100, digits % 100)).value();
}

} // namespace rwheel::gpu
