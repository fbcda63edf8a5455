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

    /// Takes the version to follow the last `-`.
    static base::Result<SdistFilename> parse(std::string_view text);
    /// For a file on `project`'s page, where the version may have a `-` of its own.
    static base::Result<SdistFilename> parse(std::string_view text, const PackageName& project);
};

bool is_wheel_name(std::string_view filename);
/// Whether the name ends as a wheel's or a source archive's does.
bool is_distribution_name(std::string_view filename);
/// Of a wheel or a source archive. The rest of a wheel's name is not looked at.
std::optional<PackageName> project_of_file(std::string_view filename);
/// The `-` that follows `project` at the start of `text`, however it is spelled there; `npos` if there is none.
std::size_t find_name_end(std::string_view text, const PackageName& project);
/// What follows the last `/` or `\`, either of which a decoded name may hold.
std::string last_component(std::string name);

} // namespace rwheel::spec
