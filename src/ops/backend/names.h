#pragma once

#include "spec/name.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace rwheel::ops::backend {

inline const spec::PackageName& torch_name() {
    static const spec::PackageName name = *spec::PackageName::parse("torch");
    return name;
}

/// Starts the extras that bring the kernels for one target.
inline constexpr std::string_view device_extra_prefix = "device-";

template <typename T>
bool has(const std::vector<T>& items, const T& item) {
    return std::ranges::find(items, item) != items.end();
}

template <typename T>
void add_once(std::vector<T>& items, const T& item) {
    if (!has(items, item)) {
        items.push_back(item);
    }
}

} // namespace rwheel::ops::backend
