#include "ops/build/build_request.h"

#include "base/text/secrets.h"
#include "env/packages/installed.h"
#include "env/verify/check_plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

bool is_torch(const spec::UserRequirement& requirement) {
    return requirement.name == env::torch_name();
}

std::vector<spec::UserRequirement> wishes_for_torch(const Request& request, const env::Interpreter& interpreter) {
    std::vector<spec::UserRequirement> wishes;
    for (const auto* list : {&request.wanted.requirements, &request.wanted.constraints}) {
        std::ranges::copy_if(*list, std::back_inserter(wishes), [&](const spec::UserRequirement& requirement) {
            return is_torch(requirement) && requirement.marker.evaluate(interpreter.target.markers());
        });
    }
    return wishes;
}

/// The installed torch as a requirement, unless the request is about to replace it. Its local version, or its URL,
/// is what selects the same backend.
std::optional<spec::UserRequirement> lasting_torch(const Request& request, const env::Interpreter& interpreter) {
    const env::Installed installed = env::Installed::scan(env::Environment::of(interpreter));
    const env::Distribution* torch = installed.find(env::torch_name());
    const auto accepts = [&](const spec::UserRequirement& wish) {
        return !wish.source && wish.specifier.contains(torch->version());
    };
    if (torch == nullptr || !std::ranges::all_of(wishes_for_torch(request, interpreter), accepts)) {
        return std::nullopt;
    }
    return spec::UserRequirement{
        .name = torch->name(), .specifier = spec::SpecifierSet::pin(torch->version()), .source = torch->direct_url};
}

} // namespace

Request build_request(const Request& outer, const env::Interpreter& interpreter,
                      const std::vector<std::string>& requirements, const base::Path& project) {
    Request request{.wanted = {.constraints = outer.build.constraints,
                               .index_url = outer.wanted.index_url,
                               .extra_index_urls = outer.wanted.extra_index_urls,
                               .find_links = outer.wanted.find_links,
                               .no_index = outer.wanted.no_index},
                    .wheelhouses = outer.wheelhouses,
                    .index_strategy = outer.index_strategy,
                    .exclude_newer = outer.exclude_newer,
                    .gpu = outer.gpu,
                    .gpu_is_saved = outer.gpu_is_saved,
                    .channel = outer.channel,
                    .retarget = outer.retarget,
                    .build = {.constraints = outer.build.constraints}};
    std::vector<spec::UserRequirement>& wanted = request.wanted.requirements;
    for (const std::string& text : requirements) {
        wanted.push_back(*spec::UserRequirement::from(*spec::Requirement::parse_leniently(text), project));
        wanted.back().origin = {"its build requirements"};
    }
    if (std::ranges::none_of(wanted, is_torch)) {
        return request;
    }
    const auto same = lasting_torch(outer, interpreter);
    if (same && std::ranges::all_of(wanted, [&](const spec::UserRequirement& r) {
            return !is_torch(r) || r.specifier.contains(*same->specifier.pinned_version());
        })) {
        if (auto& source = wanted.emplace_back(*same).source) {
            source->url = base::revealed(source->url);
        }
    } else {
        std::ranges::copy(wishes_for_torch(outer, interpreter), std::back_inserter(wanted));
    }
    return request;
}

std::optional<spec::Version> torch_for_builds(const Request& outer, const env::Interpreter& interpreter) {
    if (const auto installed = lasting_torch(outer, interpreter)) {
        return installed->specifier.pinned_version();
    }
    const auto wishes = wishes_for_torch(outer, interpreter);
    return wishes.empty() ? std::nullopt : wishes.front().specifier.pinned_version();
}

} // namespace rwheel::ops
