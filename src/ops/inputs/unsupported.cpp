#include "ops/inputs/unsupported.h"

#include "base/text/format.h"

namespace rwheel::ops {

base::Error unsupported_setting(std::string_view origin) {
    return base::bad_input(fmt::format("rwheel does not support {}, which would change the result", origin),
                           "remove that setting, or add --isolated to do without all of pip's and uv's settings");
}

void refuse_unsupported(const std::vector<UnsupportedSetting>& settings, const resolver::Resolution& resolution) {
    for (const UnsupportedSetting& setting : settings) {
        const resolver::ResolvedPackage* package = resolution.find(setting.package);
        if (package != nullptr && package->artifact && !(setting.is_for_builds && package->artifact->is_wheel())) {
            throw unsupported_setting(setting.origin).within(setting.package.to_string());
        }
    }
}

} // namespace rwheel::ops
