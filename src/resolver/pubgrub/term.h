#pragma once

#include "spec/version_set.h"

#include <cstddef>

namespace rwheel::resolver::pubgrub {

using PackageId = std::size_t;

/// A statement about one package. A positive term says that it is selected at one of `versions`; a negative one says
/// the opposite, and so also holds if the package is not selected at all. The default term always holds.
struct Term {
    PackageId package = 0;
    bool positive = false;
    spec::VersionSet versions;

    [[nodiscard]] Term negated() const { return {package, !positive, versions}; }
    [[nodiscard]] bool always_holds() const { return !positive && versions.empty(); }
    [[nodiscard]] Term both(const Term& other) const;
    [[nodiscard]] Term either(const Term& other) const { return negated().both(other.negated()).negated(); }
    [[nodiscard]] bool implies(const Term& other) const;
    [[nodiscard]] bool contradicts(const Term& other) const;
};

} // namespace rwheel::resolver::pubgrub
