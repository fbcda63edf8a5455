#include "ops/backend/retarget.h"

#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

/// More than this many failures mean that the trouble is not torch's version.
constexpr std::size_t most_tries = 12;

/// Smaller is nearer.
auto distance(const std::optional<spec::Version>& wanted, const spec::Version& offered) {
    const auto series = [](const spec::Version& it) {
        return static_cast<std::int64_t>(it.release_at(0) * 1000 + it.release_at(1));
    };
    const std::int64_t gap = wanted ? series(offered) - series(*wanted) : 0;
    return std::tuple(gap < 0, std::abs(gap), wanted && wanted->base_version() != offered.base_version());
}

bool is_faulty(const Job& job, const Backend& backend, const spec::Version& torch) {
    const auto rules = job.catalogue.rules_for(torch_name(), torch, backend.situation(job, torch));
    return std::ranges::find(rules, gpu::Effect::Refuse, &gpu::Rule::effect) != rules.end();
}

/// Whether the package's pin was written for the old torch, and means nothing beside another.
bool follows_torch(const gpu::Catalogue& catalogue, const spec::PackageName& name) {
    const auto names_it = [&](const gpu::Substitute& it) { return it.package == name || has(it.by, name); };
    return catalogue.is_exclusive(name) || std::ranges::any_of(catalogue.substitutes, names_it);
}

Request without_pins(const Job& job) {
    Request request = job.request;
    const auto is_tied = [&](const spec::UserRequirement& line) {
        const auto name = name_of(line);
        const auto pin = line.specifier.pinned_version();
        return name && (follows_torch(job.catalogue, *name) ||
                        (pin && job.catalogue.is_companion(*name) && gpu::Toolkit::of(*pin)));
    };
    std::erase_if(request.wanted.constraints, is_tied);
    std::erase_if(request.overrides, is_tied);
    // The new torch brings its own runtime and triton.
    std::erase_if(request.wanted.requirements, [&](const spec::UserRequirement& line) {
        return is_tied(line) && job.catalogue.is_exclusive(*name_of(line)) && job.catalogue.is_support(*name_of(line));
    });
    for (spec::UserRequirement& line : request.wanted.requirements) {
        if (is_tied(line)) {
            line = {.name = name_of(line), .marker = line.marker, .origin = line.origin};
        }
    }
    return request;
}

} // namespace

Request retargeted(const Job& job, const spec::Version& torch) {
    Request request = without_pins(job);
    request.wanted.constraints.push_back({.name = torch_name(), .specifier = spec::SpecifierSet::pin(torch)});
    return request;
}

std::optional<Nearest> find_nearest(const Job& job, Search& search) {
    const Job open = job.with(without_pins(job));
    const Choice choice = choose_by_hardware(open);
    for (const Step& step : choice.steps) {
        if (step.index) {
            job.context.client().prefetch_page(location_of(*step.index), torch_name());
        }
    }
    std::vector<std::pair<Backend, spec::Version>> offers;
    for (const Step& step : choice.steps) {
        for (const Backend& backend : search.backends(open, choice, step)) {
            for (const spec::Version& torch : backend.listed) {
                const auto toolkit = backend.toolkit_of(open, torch);
                const bool serves =
                    backend.index ||
                    (offers.empty() && !gpu::check_toolkit(job.catalogue, toolkit, choice.hardware, job.system));
                if (serves && !is_faulty(open, backend, torch)) {
                    offers.emplace_back(backend, torch);
                }
            }
        }
    }
    const auto& wanted = job.wishes.about(torch_name()).pin;
    std::ranges::stable_sort(offers, {}, [&](const auto& offer) { return distance(wanted, offer.second); });
    offers.resize(std::min(offers.size(), most_tries));

    for (auto& [backend, torch] : offers) {
        backend.torch = torch;
        if (auto success = search.try_backend(job.with(retargeted(job, torch)), choice, backend)) {
            return Nearest{choice, std::move(*success), torch};
        }
    }
    return std::nullopt;
}

} // namespace rwheel::ops::backend
