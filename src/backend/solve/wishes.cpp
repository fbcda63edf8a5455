#include "backend/solve/wishes.h"

#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {

std::optional<Demands> wishes_beyond(const catalogue::Catalogue& catalogue, const resolver::Resolution& resolution,
                                     bool is_new_folder) {
    const auto has_torch = [&](const std::set<spec::PackageName>& names) {
        return std::ranges::any_of(names, [&](const auto& name) { return catalogue.is_built_with_torch(name); });
    };
    bool has_cost = std::ranges::any_of(resolution.concessions, [&](const resolver::Concession& it) {
        return !it.edge.from && has_torch(it.proof.packages());
    });
    Demands wishes;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        // One that is built for each torch has a release for this one, once it has had the time.
        const bool follows_torch = catalogue.is_companion(package.name()) || catalogue.is_paired(package.name());
        if (!package.requested || catalogue.is_exclusive(package.name()) || (follows_torch && !is_new_folder)) {
            continue;
        }
        const auto wish = [&](std::string_view relation, const spec::Version& version, Rank rank) {
            const auto limit =
                spec::SpecifierSet::parse(fmt::format("{}{}", relation, version.without_local())).value();
            wishes.push_back({{.name = package.name(), .specifier = limit},
                              Asker::Wish,
                              "torch is chosen for it",
                              {rank, false, true}});
        };
        wish(">=", package.version(), Rank::Must);
        if (const resolver::PassedOver* missed = package.missed(); missed != nullptr && has_torch(missed->packages)) {
            wish(">", package.version(), Rank::Newer);
            wish(">=", missed->versions.front(), Rank::Newest);
            has_cost = true;
        }
    }
    return has_cost ? std::optional(std::move(wishes)) : std::nullopt;
}

void tell_trade(const resolver::Resolution& first, Solution& solution) {
    resolver::Resolution& resolution = solution.resolution;
    std::erase_if(resolution.concessions, [](const resolver::Concession& it) { return it.edge.asker == Asker::Wish; });
    std::vector<std::string> losses;
    for (resolver::ResolvedPackage& package : resolution.packages) {
        std::erase_if(package.edges, [](const resolver::Edge& it) { return it.asker == Asker::Wish; });
        if (const resolver::ResolvedPackage* was = first.find(package.name());
            package.requested && was != nullptr && was->version().without_local() < package.version().without_local()) {
            losses.push_back(
                fmt::format("{} would be {} and not {}", package.name(), was->version(), package.version()));
        }
    }
    if (!losses.empty()) {
        solution.messages.push_back({fmt::format("passed over torch {}, beside which {}",
                                                 first.find(torch_name())->version(), base::join(losses, ", and "))});
    }
}

} // namespace rwheel::backend
