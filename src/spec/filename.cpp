#include "spec/filename.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <array>

namespace rwheel::spec {
namespace {

bool has_extension(std::string_view filename, std::string_view extension) {
    return filename.size() >= extension.size() &&
           base::equals_ignoring_case(filename.substr(filename.size() - extension.size()), extension);
}

/// Empty if the name is not a source archive's.
std::string_view source_extension(std::string_view filename) {
    static constexpr std::array<std::string_view, 11> extensions{
        ".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tar.zst", ".tgz", ".tbz", ".txz", ".tar.lzma", ".tlz", ".tar"};
    const auto* found = std::ranges::find_if(extensions, [&](auto e) { return has_extension(filename, e); });
    return found == extensions.end() ? std::string_view() : *found;
}

std::optional<BuildTag> parse_build(std::string_view text) {
    const auto digits = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    const auto number = base::parse_unsigned(text.substr(0, digits));
    return number ? std::optional(BuildTag{*number, std::string(text.substr(digits))}) : std::nullopt;
}

std::string dotted(const std::vector<Tag>& tags, std::string Tag::* part) {
    std::vector<std::string> distinct;
    for (const Tag& tag : tags) {
        base::add_once(distinct, tag.*part);
    }
    return base::join(distinct, ".");
}

base::Result<SdistFilename> split_sdist(std::string_view text, std::size_t dash) {
    const std::string_view extension = source_extension(text);
    if (!extension.empty() && dash != std::string_view::npos) {
        auto name = PackageName::parse(text.substr(0, dash));
        auto version = Version::parse(text.substr(dash + 1, text.size() - extension.size() - dash - 1));
        if (name && version) {
            return SdistFilename{*std::move(name), *std::move(version)};
        }
    }
    return base::bad_input(fmt::format("`{}` is not named like a source distribution, NAME-VERSION.tar.gz", text));
}

} // namespace

base::Result<WheelFilename> WheelFilename::parse(std::string_view text) {
    const auto invalid = [&](std::string_view why) {
        return base::bad_input(fmt::format("`{}` is not a valid wheel name: {}", text, why),
                               "a wheel is named NAME-VERSION-PYTHON-ABI-PLATFORM.whl; if it was renamed, undo that");
    };
    if (!is_wheel_name(text)) {
        return invalid("it does not end in .whl");
    }
    const std::string_view stem = text.substr(0, text.size() - 4);
    const auto parts = base::split(stem, '-');
    if (parts.size() != 5 && parts.size() != 6) {
        return invalid("it does not have five or six parts");
    }
    auto name = PackageName::parse(parts[0]);
    if (!name || base::contains(parts[0], "__")) {
        return invalid("the project's name is not valid");
    }
    auto version = Version::parse(parts[1]);
    if (!version) {
        return invalid(version.error().message());
    }
    const auto build = parts.size() == 6 ? parse_build(parts[2]) : std::nullopt;
    if (parts.size() == 6 && !build) {
        return invalid("a build tag starts with a digit, and wheel variants are not supported");
    }
    auto tags = Tag::parse(stem.substr(static_cast<std::size_t>(parts[parts.size() - 3].data() - stem.data())));
    if (!tags) {
        return invalid(tags.error().message());
    }
    return WheelFilename{*std::move(name), *std::move(version), build, *std::move(tags)};
}

std::string WheelFilename::to_string() const {
    return fmt::format("{}-{}{}-{}-{}-{}.whl", name.escaped(), version,
                       build ? fmt::format("-{}{}", build->number, build->rest) : "", dotted(tags, &Tag::python),
                       dotted(tags, &Tag::abi), dotted(tags, &Tag::platform));
}

base::Result<SdistFilename> SdistFilename::parse(std::string_view text) {
    return split_sdist(text, text.rfind('-'));
}

base::Result<SdistFilename> SdistFilename::parse(std::string_view text, const PackageName& project) {
    return split_sdist(text, find_name_end(text, project));
}

bool is_wheel_name(std::string_view filename) {
    return has_extension(filename, ".whl");
}

bool is_distribution_name(std::string_view filename) {
    return is_wheel_name(filename) || !source_extension(filename).empty();
}

std::optional<PackageName> project_of_file(std::string_view filename) {
    if (is_wheel_name(filename)) {
        const auto name = PackageName::parse(filename.substr(0, filename.find('-')));
        return name ? std::optional(*name) : std::nullopt;
    }
    const auto sdist = SdistFilename::parse(filename);
    return sdist ? std::optional(sdist->name) : std::nullopt;
}

std::size_t find_name_end(std::string_view text, const PackageName& project) {
    std::size_t dash = text.find('-');
    while (dash != std::string_view::npos && !project.is(normalize_name(text.substr(0, dash)))) {
        dash = text.find('-', dash + 1);
    }
    return dash;
}

std::string last_component(std::string name) {
    name.erase(0, name.find_last_of("/\\") + 1);
    return name;
}

} // namespace rwheel::spec
