#pragma once

#include "base/result.h"

#include <compare>
#include <string>
#include <string_view>

namespace rwheel::spec {

/// The name of a project, extra or group in normal form, so `Foo_Bar` and `foo.bar` compare equal (PEP 503, 685).
class PackageName {
public:
    static base::Result<PackageName> parse(std::string_view text);
    [[nodiscard]] const std::string& to_string() const noexcept { return normalized_; }
    /// With `_` for `-`, as the names of wheels and `.dist-info` folders have it.
    [[nodiscard]] std::string escaped() const;

    auto operator<=>(const PackageName&) const = default;
    /// `normalized` is compared as it stands.
    bool is(std::string_view normalized) const noexcept { return normalized_ == normalized; }

private:
    explicit PackageName(std::string normalized) : normalized_(std::move(normalized)) {}

    std::string normalized_;
};

/// Lower case, with each run of `-_.` as one `-`, whether or not `text` is a valid name.
std::string normalize_name(std::string_view text);

} // namespace rwheel::spec
