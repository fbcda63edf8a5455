#pragma once

#include "spec/target.h"

namespace rwheel::test {

inline spec::Target cpython(const spec::Version& python, const spec::Platform& platform) {
    const spec::MarkerEnvironment markers{.implementation_name = "cpython",
                                          .platform_python_implementation = "CPython",
                                          .python_full_version = python.to_string()};
    return spec::Target(markers, platform).with(python, platform);
}

} // namespace rwheel::test
