#include "ops/inspect/versions.h"

#include "base/text/format.h"
#include "ops/records/index_pins.h"
#include "resolver/file_choice.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Newest first, each with whether it has a wheel.
using Versions = std::map<spec::Version, bool, std::greater<>>;

/// For a package with a pin, only where it came from.
std::vector<index::Location> places_for(const Request& request, const spec::PackageName& name) {
    const auto pin = request.goal.index_pin ? request.goal.index_pin(name, std::nullopt) : std::nullopt;
    return pin && pin->home && !pin->home->is_flat() && !pin->home->url().starts_with("file:")
               ? std::vector{*pin->home}
               : backend::all_locations(request.options.indexes());
}

/// Pre-releases count if they were asked for, or if there is nothing else.
Versions versions_of(const Context& context, const spec::Target& target, const Request& request,
                     const spec::PackageName& name) {
    const resolver::FileRules rules = request.options.file_rules(name);
    Versions found;
    for (const index::Location& location : places_for(request, name)) {
        const index::Listing& page = context.client().page(location, name);
        if (page.error) {
            throw base::Error(*page.error);
        }
        for (const index::File& file : page.files()) {
            auto version = resolver::version_in(file.filename, name);
            if (version && !(found.contains(*version) && found.at(*version)) &&
                std::holds_alternative<const index::File*>(resolver::choose_file({*version, {&file}}, rules, target))) {
                found[*version] = spec::is_wheel_name(file.filename);
            }
        }
    }
    const auto is_prerelease = [](const auto& entry) { return entry.first.is_prerelease(); };
    if (request.options.prereleases.of(name) != spec::Prereleases::Allowed &&
        !std::ranges::all_of(found, is_prerelease)) {
        std::erase_if(found, is_prerelease);
    }
    return found;
}

} // namespace

std::string AvailableVersions::to_string() const {
    return fmt::format("{} ({})\nAvailable versions: {}\n{}", name, versions.front(), base::join(versions, ", "),
                       installed ? fmt::format("  INSTALLED: {}\n  LATEST:    {}\n", *installed, versions.front())
                                 : "");
}

base::Json AvailableVersions::to_json() const {
    const auto text = [](const spec::Version& version) { return version.to_string(); };
    base::Json json = base::Json::Object{{"name", name.to_string()},
                                         {"versions", base::Json::array_of(versions, text)},
                                         {"latest", text(versions.front())}};
    if (installed) {
        json.set("installed_version", text(*installed));
    }
    return json;
}

AvailableVersions available_versions(const Context& context, const env::Environment& environment,
                                     const Request& request, const spec::PackageName& name) {
    const spec::Target target = request.options.target_from(environment.interpreter.target);
    AvailableVersions available{name};
    for (const auto& [version, has_wheel] : versions_of(context, target, request, name)) {
        available.versions.push_back(version);
    }
    if (available.versions.empty()) {
        // Launchers look for these very words.
        throw base::not_found(fmt::format("No matching distribution found for {}", name));
    }
    const env::Installed installed = env::Installed::scan(environment);
    if (const env::Distribution* distribution = installed.find(name)) {
        available.installed = distribution->version();
    }
    return available;
}

std::vector<ListedPackage> with_latest(const Context& context, const env::Environment& environment,
                                       const Request& settings, std::vector<ListedPackage> listing, bool outdated) {
    const env::Installed installed = env::Installed::scan(environment, env::Installed::Requirements::Skipped);
    const env::State state = env::State::load(environment);
    const Request request = with_index_pins(context, settings, installed, state);
    for (const ListedPackage& package : listing) {
        const spec::PackageName name = spec::PackageName::parse(package.name).value();
        for (const index::Location& location : places_for(request, name)) {
            context.client().prefetch_page(location, name);
        }
    }
    std::vector<ListedPackage> chosen;
    for (ListedPackage& package : listing) {
        const spec::Version current = spec::Version::parse(package.version).value();
        const Versions versions = versions_of(context, environment.interpreter.target, request,
                                              spec::PackageName::parse(package.name).value());
        const bool wants_wheel =
            request.options.prefer_binary && std::ranges::any_of(versions, &Versions::value_type::second);
        const auto newest = std::ranges::find_if(versions, [&](const auto& it) {
            return it.first.local() == current.local() && (it.second || !wants_wheel);
        });
        if (newest != versions.end() && (outdated ? newest->first > current : newest->first == current)) {
            package.latest = outdated ? newest->first.to_string() : "";
            package.latest_kind = !outdated ? "" : newest->second ? "wheel" : "sdist";
            chosen.push_back(std::move(package));
        }
    }
    return chosen;
}

} // namespace rwheel::ops
