#pragma once

#include "spec/specifier.h"

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

struct CondaPackage {
    /// conda's own, in lower case.
    std::string name;
    /// Empty where PEP 440 has no words for them, as for `9e` or `1.2|1.4`.
    SpecifierSet versions;
    std::size_t line = 0;

    /// A match spec, such as `conda-forge::numpy=1.19=py38_0` or `numpy >=1.19,<2`.
    static CondaPackage parse(std::string_view text);
};

/// The `dependencies` of conda's environment.yml.
struct CondaEnvironment {
    std::vector<CondaPackage> packages;
    /// Those under `pip:` as a requirements file, each on the line where it stood.
    std::string pip_lines;

    /// An error names `file` and the line.
    static base::Result<CondaEnvironment> parse(std::string_view text, std::string_view file);
    /// Of what `conda list --export` writes; empty for any other text.
    static CondaEnvironment from_export(std::string_view text);
};

} // namespace rwheel::spec
