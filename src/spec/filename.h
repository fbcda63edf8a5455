#pragma once

#include "spec/name.h"
#include "spec/tag.h"
#include "spec/version.h"

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// Breaks ties between wheels with equal tags; the greater wins, and any wins over none.
struct BuildTag {
    std::uint64_t number = 0;
    std::string rest;

    auto operator<=>(const BuildTag&) const = default;
};

struct WheelFilename {
    PackageName name;
    Version version;
    std::optional<BuildTag> build;
    std::vector<Tag> tags;

    /// Wheel variants, which carry a label after the platform tag, are refused.
    static base::Result<WheelFilename> parse(std::string_view text);
    /// In normal form, which may differ from what was parsed.
    [[nodiscard]] std::string to_string() const;
};

struct SdistFilename {
    PackageName name;
    Version version;
    /// With its dot: `.tar.gz`, `.zip` or one of the older kinds.
    std::string extension;

    /// Takes the version to follow the last `-`.
    static base::Result<SdistFilename> parse(std::string_view text);
    /// For a file on `project`'s page, where the version may have a `-` of its own.
    static base::Result<SdistFilename> parse(std::string_view text, const PackageName& project);
    [[nodiscard]] std::string to_string() const;
};

bool is_wheel_name(std::string_view filename);
/// Whether the name ends as a source archive's does.
bool is_source_archive_name(std::string_view filename);

} // namespace rwheel::spec
