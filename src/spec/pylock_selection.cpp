#include "base/text/format.h"
#include "spec/filename.h"
#include "spec/pylock.h"

#include <algorithm>
#include <set>

namespace rwheel::spec {
namespace {

const Pylock::File* best_wheel(const Pylock::Package& package, const Target& target) {
    const Pylock::File* best = nullptr;
    std::size_t best_rank = 0;
    std::optional<BuildTag> best_build;
    for (const Pylock::File& file : package.wheels) {
        const auto wheel = *WheelFilename::parse(file.name);
        const auto rank = target.tags().rank(wheel.tags);
        if (rank && (best == nullptr || rank < best_rank || (rank == best_rank && wheel.build > best_build))) {
            best = &file;
            best_rank = *rank;
            best_build = wheel.build;
        }
    }
    return best;
}

base::Error not_for(const Target& target, const std::string& problem) {
    return base::not_found(
        fmt::format("the lock is not for {}: {}", target, problem),
        "lock again for this machine, or name the lock's with --python-version and --python-platform");
}

const Pylock::File& best_file(const Pylock::Package& package, const Target& target, const FormatControl& formats) {
    if (const Pylock::File* wheel = formats.allows_wheel(package.name) ? best_wheel(package, target) : nullptr) {
        return *wheel;
    }
    if (!package.sdist || !formats.allows_source(package.name)) {
        throw not_for(target, fmt::format("it has no file of {} that can be used", package.name));
    }
    return *package.sdist;
}

Version version_of(const Pylock::Package& package, const Pylock::File& file) {
    if (package.version) {
        return *package.version;
    }
    return is_wheel_name(file.name) ? WheelFilename::parse(file.name)->version
                                    : SdistFilename::parse(file.name, package.name)->version;
}

UserRequirement requirement_for(const Pylock::Package& package, const Target& target, const FormatControl& formats) {
    UserRequirement requirement{.name = package.name, .source = package.direct, .is_locked = true};
    if (!package.direct) {
        const Pylock::File& file = best_file(package, target, formats);
        requirement.specifier = SpecifierSet::pin(version_of(package, file));
        requirement.source =
            DirectUrl{.url = file.url, .hashes = file.hashes, .size = file.size, .stated_filename = file.name};
        requirement.locked_index = package.index;
    }
    // Any one of a requirement's hashes admits a file, so a weak one must not stand beside a strong one.
    if (!requirement.source->hashes.empty()) {
        requirement.hashes = {requirement.source->hashes.front()};
    }
    return requirement;
}

} // namespace

std::vector<UserRequirement> Pylock::select(const Target& target, const FormatControl& formats,
                                            const MarkerSelection& selection) const {
    const auto holds = [&](const Marker& marker) { return marker.evaluate(target.markers(), selection); };
    const Version python = target.python().base_version();
    if (!requires_python.contains(python)) {
        throw not_for(target, fmt::format("it needs Python {}", requires_python));
    }
    if (!environments.empty() && std::ranges::none_of(environments, holds)) {
        throw not_for(target, "it needs " + base::join(environments, ", or "));
    }

    std::vector<UserRequirement> selected;
    std::set<PackageName> names;
    for (const Package& package : packages) {
        if (!holds(package.marker)) {
            continue;
        }
        if (!names.insert(package.name).second) {
            throw base::bad_input(fmt::format("the lock has two entries for {} that both apply", package.name));
        }
        if (!package.requires_python.contains(python)) {
            throw not_for(target, fmt::format("{} needs Python {}", package.name, package.requires_python));
        }
        selected.push_back(requirement_for(package, target, formats));
    }
    return selected;
}

} // namespace rwheel::spec
