#include "ops/backend/hoisting.h"

#include "base/text/format.h"
#include "ops/backend/names.h"
#include "ops/inputs/extras.h"

namespace rwheel::ops::backend {
namespace {

/// The extras that the request asks of a package, with those that they ask of it in turn.
std::vector<spec::PackageName> requested_extras(const Job& job, const spec::CoreMetadata& metadata) {
    std::vector<spec::PackageName> extras;
    for (const spec::UserRequirement& line : job.request.wanted.requirements) {
        if (name_of(line).value_or(metadata.name) == metadata.name) {
            base::add_each_once(extras, line.extras);
        }
    }
    return with_implied_extras(std::move(extras), metadata, job.around.target.markers());
}

} // namespace

void hoist_urls(const Job& job, const spec::CoreMetadata& metadata, std::vector<resolver::Dependency>& dependencies) {
    const auto is_link = [&](const resolver::Dependency& it) {
        const spec::Requirement& requirement = it.requirement;
        return requirement.url.starts_with("http") &&
               (job.catalogue.is_exclusive(requirement.name) || job.catalogue.is_companion(requirement.name));
    };
    if (std::ranges::none_of(dependencies, is_link) || !job.request.follows_dependencies()) {
        return;
    }
    const Wish& wish = job.wishes.about(metadata.name);
    const auto is_unnamed = [](const spec::UserRequirement& line) { return !name_of(line); };
    const bool is_requested = wish.required ? wish.specifier.contains(metadata.version)
                                            : std::ranges::any_of(job.request.wanted.requirements, is_unnamed);
    if (!is_requested) {
        return;
    }
    const auto extras = requested_extras(job, metadata);
    const auto applies = [&](const resolver::Dependency& it) {
        return is_link(it) && it.requirement.marker.applies(job.around.target.markers(), extras);
    };
    if (job.hoisted.contains(metadata.name)) {
        std::erase_if(dependencies, applies);
        return;
    }
    UrlsFound found{metadata.name};
    for (const resolver::Dependency& dependency : dependencies) {
        if (applies(dependency) && !job.wishes.about(dependency.requirement.name).by_url) {
            spec::UserRequirement line = spec::UserRequirement::from(dependency.requirement).value();
            line.marker = {};
            line.origin.file = fmt::format("{} {}", metadata.name, metadata.version);
            found.lines.push_back(std::move(line));
        }
    }
    if (!found.lines.empty()) {
        throw UrlsFound(std::move(found));
    }
}

} // namespace rwheel::ops::backend
