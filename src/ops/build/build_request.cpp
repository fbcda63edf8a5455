#include "ops/build/build_request.h"

#include "base/text/secrets.h"

#include <algorithm>

namespace rwheel::ops {

Request build_request(const Request& outer, const std::optional<backend::TorchBuild>& torch,
                      const std::vector<std::string>& requirements, const base::Path& project, bool has_torch) {
    Request request{.wanted = {.constraints = outer.build.constraints,
                               .index_url = outer.wanted.index_url,
                               .extra_index_urls = outer.wanted.extra_index_urls,
                               .find_links = outer.wanted.find_links,
                               .no_index = outer.wanted.no_index},
                    .index_strategy = outer.index_strategy,
                    .wheelhouses = outer.wheelhouses,
                    .configured_indexes = outer.configured_indexes,
                    .gpu = has_torch ? ""
                           : torch   ? "default"
                                     : outer.gpu,
                    .gpu_is_saved = outer.gpu_is_saved,
                    .channel = torch || has_torch ? std::nullopt : outer.channel,
                    .retarget = torch || has_torch ? std::nullopt : outer.retarget,
                    .build = {.constraints = outer.build.constraints, .require_hashes = outer.build.require_hashes}};
    request.wanted.require_hashes = outer.build.require_hashes;
    request.exclude_newer = outer.exclude_newer;
    request.exclude_newer_for = outer.exclude_newer_for;
    request.python_bounds = outer.python_bounds;
    request.wanted.prereleases = outer.wanted.prereleases;
    spec::RequirementsFile& wanted = request.wanted;
    for (const std::string& text : requirements) {
        wanted.requirements.push_back(*spec::UserRequirement::from(*spec::Requirement::parse_leniently(text), project));
        wanted.requirements.back().origin = {"its build requirements"};
    }
    const auto is_torch = [](const spec::UserRequirement& line) { return line.name == env::torch_name(); };
    if (has_torch) {
        std::erase_if(wanted.requirements, is_torch);
        request.overrides.push_back({.name = env::torch_name()});
    } else if (!torch) {
        std::ranges::copy_if(outer.wanted.requirements, std::back_inserter(wanted.constraints), is_torch);
        std::ranges::copy_if(outer.wanted.constraints, std::back_inserter(wanted.constraints), is_torch);
    } else if (std::ranges::any_of(wanted.requirements, is_torch)) {
        spec::UserRequirement& same = request.overrides.emplace_back(spec::UserRequirement{
            .name = env::torch_name(), .specifier = spec::SpecifierSet::pin(torch->version), .source = torch->source});
        if (same.source) {
            same.source->url = base::revealed(same.source->url);
        }
        if (const auto& index = torch->index) {
            auto& urls = index->is_flat ? wanted.find_links : wanted.extra_index_urls;
            urls.insert(urls.begin(), index->place());
        }
    }
    return request;
}

} // namespace rwheel::ops
