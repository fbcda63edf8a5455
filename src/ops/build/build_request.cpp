#include "ops/build/build_request.h"

#include "base/text/secrets.h"

#include <algorithm>

namespace rwheel::ops {

Request build_request(const Request& outer, const std::optional<backend::TorchBuild>& torch,
                      const std::vector<std::string>& requirements, const base::Path& project, bool has_torch) {
    const Options& given = outer.options;
    Request request;
    auto& [goal, options] = request;
    goal.constraints.assign(given.build.constraints.begin(), given.build.constraints.end());
    goal.gpu = has_torch ? "" : torch ? "default" : outer.goal.gpu;
    goal.gpu_is_saved = outer.goal.gpu_is_saved;
    goal.channel = torch || has_torch ? std::nullopt : outer.goal.channel;
    goal.retarget = torch || has_torch ? std::nullopt : outer.goal.retarget;
    options.index_url = given.index_url;
    options.extra_index_urls = given.extra_index_urls;
    options.find_links = given.find_links;
    options.no_index = given.no_index;
    options.index_strategy = given.index_strategy;
    options.wheelhouses = given.wheelhouses;
    options.configured_indexes = given.configured_indexes;
    options.build = {.constraints = given.build.constraints, .require_hashes = given.build.require_hashes};
    options.require_hashes = given.build.require_hashes;
    options.exclude_newer = given.exclude_newer;
    options.exclude_newer_for = given.exclude_newer_for;
    options.python_bounds = given.python_bounds;
    options.prereleases = given.prereleases;
    for (const std::string& text : requirements) {
        goal.requirements.push_back(*spec::UserRequirement::from(*spec::Requirement::parse_leniently(text), project));
        goal.requirements.back().origin = {"its build requirements"};
    }
    const auto is_torch = [](const spec::UserRequirement& line) { return line.name == env::torch_name(); };
    if (has_torch) {
        std::erase_if(goal.requirements, is_torch);
        goal.overrides.emplace_back(spec::UserRequirement{.name = env::torch_name()});
    } else if (!torch) {
        for (const Demands* lines : {&outer.goal.requirements, &outer.goal.constraints}) {
            std::ranges::copy_if(*lines, std::back_inserter(goal.constraints),
                                 [&](const Demand& it) { return is_torch(it) && !it.strength.yields(); });
        }
    } else if (std::ranges::any_of(goal.requirements, is_torch)) {
        spec::UserRequirement& same = goal.overrides.emplace_back(spec::UserRequirement{
            .name = env::torch_name(), .specifier = spec::SpecifierSet::pin(torch->version), .source = torch->source});
        if (same.source) {
            same.source->url = base::revealed(same.source->url);
        }
        if (const auto& index = torch->index) {
            auto& urls = index->is_flat ? options.find_links : options.extra_index_urls;
            urls.insert(urls.begin(), index->place());
        }
    }
    return request;
}

} // namespace rwheel::ops
