#pragma once

#include "base/lists.h"
#include "base/text/format.h"
#include "env/verify/check_plan.h"
#include "spec/name.h"

#include <string_view>

namespace rwheel::ops::backend {

using base::add_once;
using base::has;
using env::torch_name;

/// Starts the extras that bring the kernels for one target.
inline constexpr std::string_view device_extra_prefix = "device-";

inline spec::PackageName device_extra(std::string_view target) {
    return *spec::PackageName::parse(fmt::format("{}{}", device_extra_prefix, target));
}

inline bool is_device_extra(const spec::PackageName& extra) {
    return extra.to_string().starts_with(device_extra_prefix);
}

} // namespace rwheel::ops::backend
