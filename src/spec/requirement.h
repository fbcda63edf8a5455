#pragma once

#include "spec/marker.h"
#include "spec/name.h"
#include "spec/specifier.h"

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// A PEP 508 requirement: `name[extras] specifier ; marker` or `name[extras] @ url ; marker`.
struct Requirement {
    PackageName name;
    /// Sorted, without repeats.
    std::vector<PackageName> extras;
    SpecifierSet specifier;
    /// As written; empty for a package from an index.
    std::string url;
    Marker marker;

    /// An error shows the text with a mark under the column at fault.
    static base::Result<Requirement> parse(std::string_view text);
    /// Also reads the specifiers of `SpecifierSet::parse_leniently`, for published metadata.
    static base::Result<Requirement> parse_leniently(std::string_view text);

    [[nodiscard]] std::string to_string() const;
    bool operator==(const Requirement&) const = default;
};

} // namespace rwheel::spec
