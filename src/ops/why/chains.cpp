#include "ops/why/chains.h"

#include "base/text/format.h"

#include <algorithm>
#include <deque>

namespace rwheel::ops::why {
namespace {

/// The rest of a longer chain is one link, as neither a screen nor a JSON parser takes any depth.
constexpr std::size_t deepest = 20;

bool is_cause(const Claim& claim) {
    return claim.kind == Claim::Kind::Request || claim.kind == Claim::Kind::Requirement;
}

} // namespace

void Chains::find_routes(const spec::PackageName& avoided) {
    std::multimap<spec::PackageName, spec::PackageName> needs;
    std::deque<spec::PackageName> waiting;
    for (const auto& [name, claims] : claims_) {
        const Claim* request = nullptr;
        for (const Claim& claim : claims) {
            if (is_cause(claim) && claim.from != nullptr) {
                needs.emplace(claim.from->name(), name);
            } else if (is_cause(claim) && request == nullptr) {
                request = &claim;
            }
        }
        if (name != avoided && (request != nullptr || std::ranges::none_of(claims, is_cause))) {
            routes_.emplace(name, Route{0, request});
            waiting.push_back(name);
        }
    }
    for (; !waiting.empty(); waiting.pop_front()) {
        const Route route = routes_.at(waiting.front());
        for (auto [need, end] = needs.equal_range(waiting.front()); need != end; ++need) {
            if (need->second != avoided && routes_.emplace(need->second, Route{route.length + 1, route.start}).second) {
                waiting.push_back(need->second);
            }
        }
    }
}

std::vector<ChainLink> Chains::to(const spec::PackageName& name) {
    find_routes(name);
    return links_to(name, 0);
}

std::vector<ChainLink> Chains::links_to(const spec::PackageName& name, std::size_t depth) {
    if (const Route& route = depth == deepest ? routes_.at(name) : Route(); route.length > 0) {
        return {{.text = fmt::format("... through {} more, {}", base::counted(route.length, "package"),
                                     route.start != nullptr ? route.start->to_string() : "one that nothing needs")}};
    }
    path_.insert(name);
    std::vector<const Claim*> causes;
    if (const auto found = claims_.find(name); found != claims_.end()) {
        for (const Claim& claim : found->second) {
            const bool leads_on = claim.from != nullptr && depth < deepest && routes_.contains(claim.from->name()) &&
                                  !path_.contains(claim.from->name());
            if (is_cause(claim) && (claim.from == nullptr || leads_on)) {
                causes.push_back(&claim);
            }
        }
    }
    std::ranges::stable_sort(
        causes, {}, [&](const Claim* it) { return it->from == nullptr ? 0 : routes_.at(it->from->name()).length + 1; });

    std::vector<ChainLink> links;
    for (const Claim* claim : causes) {
        ChainLink& link = links.emplace_back(ChainLink{.requirement = claim->requirement, .text = claim->to_string()});
        if (claim->from != nullptr) {
            link.name = claim->from->name().to_string();
            link.version = claim->from->version().to_string();
            link.repeated = !shown_.insert(claim->from->name()).second;
            link.because = link.repeated ? std::vector<ChainLink>() : links_to(claim->from->name(), depth + 1);
            if (!link.repeated && link.because.empty() && routes_.at(claim->from->name()).length > 0) {
                circular_.insert(claim->from->name());
            }
            if (circular_.contains(claim->from->name())) {
                links.pop_back();
            }
        }
    }
    path_.erase(name);
    return links;
}

} // namespace rwheel::ops::why
