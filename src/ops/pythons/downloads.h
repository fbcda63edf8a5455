#pragma once

#include "env/python/interpreter.h"
#include "ops/context.h"

namespace rwheel::ops {

/// An archive of python-build-standalone for this system.
struct PythonDownload {
    spec::Version version;
    std::string tag;
    /// In the order to try.
    std::vector<std::string> urls;
    std::string sha256;
};

/// The newest of each series that fits a version request, newest first. Only an exact request gets a pre-release.
std::vector<PythonDownload> python_downloads(const Context& context, std::string_view request);

env::Interpreter install_python(const Context& context, const PythonDownload& download);

} // namespace rwheel::ops
