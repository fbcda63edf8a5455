#include "catalogue/driver_version.h"

#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::catalogue {

base::Result<DriverVersion> DriverVersion::parse(std::string_view text) {
    auto numbers = spec::Version::parse(text);
    if (!numbers) {
        return base::bad_input(fmt::format("`{}` is not a driver's version", text),
                               "write it as `nvidia-smi` shows it, such as 580.95.05");
    }
    return DriverVersion(*std::move(numbers), text);
}

std::optional<DriverVersion> DriverVersion::from_windows(std::string_view windows_version) {
    const auto fields = base::split(windows_version, '.');
    const auto high = fields.size() == 4 ? base::parse_unsigned(fields[2]) : std::nullopt;
    const auto low = fields.size() == 4 ? base::parse_unsigned(fields[3]) : std::nullopt;
    if (!high || !low) {
        return std::nullopt;
    }
    // The last field loses its leading zeros.
    const std::uint64_t digits = (*high % 10 * 10000) + *low;
    return parse(fmt::format("{}.{:02}", digits / 100, digits % 100)).value();
}

} // namespace rwheel::catalogue
