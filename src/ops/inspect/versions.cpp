#include "ops/inspect/versions.h"

#include "base/text/format.h"
#include "resolver/file_choice.h"
#include "resolver/lookup.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Newest first. Pre-releases count if they were asked for, or if there is nothing else.
std::vector<spec::Version> versions_of(const Context& context, const spec::Target& target, const Request& request,
                                       const spec::PackageName& name) {
    const spec::FormatControl& formats = request.wanted.formats;
    const resolver::FileRules rules{.wheels = formats.allows_wheel(name),
                                    .sources = formats.allows_source(name),
                                    .exclude_newer = request.exclude_newer};
    std::set<spec::Version, std::greater<>> found;
    for (const index::Location& location : backend::all_locations(request.indexes())) {
        const index::Listing& page = context.client().page(location, name);
        if (page.error) {
            throw base::Error(*page.error);
        }
        for (const index::File& file : page.files()) {
            auto version = resolver::version_in(file.filename, name);
            if (version && !found.contains(*version) &&
                std::holds_alternative<const index::File*>(resolver::choose_file({*version, {&file}}, rules, target))) {
                found.insert(std::move(*version));
            }
        }
    }
    if (!request.wanted.prereleases && !std::ranges::all_of(found, &spec::Version::is_prerelease)) {
        std::erase_if(found, [](const spec::Version& version) { return version.is_prerelease(); });
    }
    return {found.begin(), found.end()};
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
    const spec::Target target = request.target_from(environment.interpreter.target);
    AvailableVersions available{name, versions_of(context, target, request, name)};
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

std::vector<ListedPackage> outdated(const Context& context, const env::Environment& environment, const Request& request,
                                    std::vector<ListedPackage> listing) {
    for (const index::Location& location : backend::all_locations(request.indexes())) {
        for (const ListedPackage& package : listing) {
            context.client().prefetch_page(location, spec::PackageName::parse(package.name).value());
        }
    }
    for (ListedPackage& package : listing) {
        const spec::Version current = spec::Version::parse(package.version).value();
        const std::vector<spec::Version> versions = versions_of(context, environment.interpreter.target, request,
                                                                spec::PackageName::parse(package.name).value());
        const auto newest = std::ranges::find(versions, current.local(), &spec::Version::local);
        package.latest = newest != versions.end() && *newest > current ? newest->to_string() : "";
    }
    std::erase_if(listing, [](const ListedPackage& package) { return package.latest.empty(); });
    return listing;
}

} // namespace rwheel::ops
