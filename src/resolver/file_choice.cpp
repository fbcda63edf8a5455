#include "resolver/file_choice.h"

#include "base/text/format.h"
#include "spec/filename.h"

#include <algorithm>
#include <set>

namespace rwheel::resolver {
namespace {

using Kind = Obstacle::Kind;

/// Greater is better.
struct Merit {
    bool not_yanked = false;
    bool has_allowed_hash = false;
    bool is_wheel = false;
    std::ptrdiff_t tag = 0;
    std::optional<spec::BuildTag> build;

    auto operator<=>(const Merit&) const = default;
};

/// Says what the release does have wheels for, which is nearly always the remedy.
Obstacle platform_obstacle(const Offer& release, const spec::Target& target) {
    const auto own_platforms = target.platform().tags();
    std::set<std::string> pythons;
    std::set<std::string> platforms;
    for (const index::File* file : release.files) {
        const auto wheel = spec::WheelFilename::parse(file->filename);
        for (const spec::Tag& tag : wheel ? wheel->tags : std::vector<spec::Tag>()) {
            if (tag.platform == "any" || std::ranges::count(own_platforms, tag.platform) > 0) {
                pythons.insert(tag.abi == "none" || tag.abi == "abi3" ? tag.python : tag.abi);
            }
            platforms.insert(tag.platform);
        }
    }
    std::string hint = "choose another version";
    if (!pythons.empty()) {
        hint = fmt::format("{} has wheels for {} on this platform; use one of those Pythons, or another version",
                           release.version, base::join(pythons, ", "));
    } else if (!platforms.empty()) {
        hint = fmt::format("{} has wheels only for {}; {}", release.version, base::join(platforms, ", "), hint);
    }
    return {Kind::Platform, fmt::format("has no wheel for {}", target), hint};
}

class Judge {
public:
    Judge(const Offer& release, const FileRules& rules, const spec::Target& target)
        : rules_(rules), target_(target),
          pinned_(std::ranges::any_of(rules.pins, [&](const auto& pin) { return pin.contains(release.version); })) {}

    std::variant<Merit, Obstacle> judge(const index::File& file) {
        if (rules_.exclude_newer && file.upload_time > rules_.exclude_newer) {
            return Obstacle{Kind::TooNew, "was uploaded after the --exclude-newer date", "give a later date"};
        }
        if (const auto& obstacle = python_verdict(file.requires_python)) {
            return *obstacle;
        }
        Merit merit{.not_yanked = !file.yanked, .is_wheel = spec::is_wheel_name(file.filename)};
        if (merit.is_wheel && !rules_.wheels) {
            return Obstacle{Kind::Format, "has no source archive, and wheels are ruled out", "leave out --no-binary"};
        }
        if (!merit.is_wheel && !rules_.sources) {
            return Obstacle{Kind::Format, "has no wheel, and building from source is ruled out",
                            "leave out --only-binary or --no-build"};
        }
        if (merit.is_wheel) {
            const auto wheel = spec::WheelFilename::parse(file.filename);
            const auto rank = wheel ? target_.tags().rank(wheel->tags) : std::nullopt;
            if (!rank) {
                return Obstacle{Kind::Platform};
            }
            merit.tag = -static_cast<std::ptrdiff_t>(*rank);
            merit.build = wheel->build;
        }
        if (file.yanked && !pinned_) {
            return Obstacle{Kind::Yanked,
                            file.yanked->empty() ? "was yanked" : fmt::format("was yanked ({})", *file.yanked),
                            "to take a yanked version anyway, require it yourself with `==`"};
        }
        merit.has_allowed_hash = std::ranges::find_first_of(file.hashes, rules_.hashes) != file.hashes.end();
        return merit;
    }

private:
    /// The files of a release nearly always say the same.
    const std::optional<Obstacle>& python_verdict(const std::string& requires_python) {
        if (requires_python != last_python_) {
            const auto specifier = spec::SpecifierSet::parse_leniently(requires_python);
            last_verdict_ = specifier ? python_obstacle(*specifier, target_, rules_.python_bounds) : std::nullopt;
            last_python_ = requires_python;
        }
        return last_verdict_;
    }

    const FileRules& rules_;
    const spec::Target& target_;
    bool pinned_;
    std::string last_python_;
    std::optional<Obstacle> last_verdict_;
};

} // namespace

FileRules& FileRules::follow(const spec::PackageName& name, const Options& options, const spec::FormatControl& formats,
                             const spec::PerPackage<spec::Prereleases>& releases) {
    wheels = formats.allows_wheel(name);
    sources = formats.allows_source(name);
    const auto own = options.exclude_newer_for.find(name);
    exclude_newer = own != options.exclude_newer_for.end() ? own->second : options.exclude_newer;
    prereleases = releases.of(name) != spec::Prereleases::Refused;
    python_bounds = options.python_bounds;
    return *this;
}

std::variant<const index::File*, Obstacle> choose_file(const Offer& release, const FileRules& rules,
                                                       const spec::Target& target) {
    if (!rules.prereleases && release.version.is_prerelease()) {
        return Obstacle{Kind::Prerelease, "is a pre-release, and only final releases are allowed",
                        "leave out --only-final or --prerelease"};
    }
    Judge judge(release, rules, target);
    const index::File* best = nullptr;
    Merit best_merit;
    Obstacle obstacle{Kind::TooNew};
    for (const index::File* file : release.files) {
        auto verdict = judge.judge(*file);
        if (auto* failed = std::get_if<Obstacle>(&verdict)) {
            obstacle = failed->kind >= obstacle.kind ? std::move(*failed) : obstacle;
        } else if (best == nullptr || std::get<Merit>(verdict) > best_merit) {
            best = file;
            best_merit = std::get<Merit>(std::move(verdict));
        }
    }
    if (best != nullptr) {
        return best;
    }
    return obstacle.kind == Kind::Platform ? platform_obstacle(release, target) : obstacle;
}

std::optional<Obstacle> python_obstacle(const spec::SpecifierSet& requires_python, const spec::Target& target,
                                        spec::PythonBounds bounds) {
    if (spec::supports_python(requires_python, target.python(), bounds)) {
        return std::nullopt;
    }
    std::string nearest;
    for (std::uint64_t minor = target.python().release_at(1) + 8; minor > target.python().release_at(1); --minor) {
        nearest = requires_python.contains(spec::Version::from_release({3, minor, 99})) ? fmt::format("3.{}", minor)
                                                                                        : nearest;
    }
    return Obstacle{Kind::Python, fmt::format("needs Python {}, and this is {}", requires_python, target.python()),
                    fmt::format("use an environment with Python {}, or allow an older version", requires_python),
                    nearest};
}

} // namespace rwheel::resolver
