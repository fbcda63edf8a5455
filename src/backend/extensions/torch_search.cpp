#include "backend/extensions/torch_search.h"

#include "backend/builds.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "resolver/lookup.h"

#include <algorithm>

namespace rwheel::backend {

TorchSearch::TorchSearch(std::shared_ptr<const Decision> decision, std::vector<spec::PackageName> wanted)
    : decision_(std::move(decision)), wanted_(std::move(wanted)) {}

void TorchSearch::add_series_of(const Backend& backend) {
    const Inputs& inputs = decision_->inputs;
    const bool must_not_go_back = inputs.torch.distribution != nullptr && inputs.upgrades_torch();
    std::optional<spec::Version> last;
    for (const spec::Version& torch : backend.listed) {
        const spec::Version series = torch.series();
        if (std::exchange(last, series) != series &&
            !(must_not_go_back && torch.base_version() < inputs.torch.version().base_version())) {
            Attempt& attempt = waiting_.emplace_back(Attempt{decision_, backend});
            attempt.adjustments.torch = torch;
            attempt.adjustments.torch_limit = spec::SpecifierSet::parse(fmt::format("=={}.*", series)).value();
        }
    }
}

bool TorchSearch::has_wheel(const spec::PackageName& name, const Attempt& attempt, const Services& services) {
    const Inputs& inputs = decision_->inputs;
    const BackendPolicy policy(*decision_, *attempt.backend, attempt.guide(services), attempt.adjustments.torch);
    const PackageRequest& asked = inputs.asked.about(name);
    if (asked.by_url) {
        return asked.pin && policy.distance(name, *asked.pin) < 0;
    }
    const resolver::Lookup lookup =
        resolver::look_up(name, policy.indexes_for(name, inputs.asked.users), services.client);
    const bool is_found = std::ranges::any_of(lookup.releases, [&](const resolver::ListedRelease& release) {
        if (!asked.specifier.contains(release.version) || policy.distance(name, release.version) > 0) {
            return false;
        }
        const auto choice =
            resolver::choose_file({release.version, release.files()}, {.sources = false}, inputs.environment.target);
        const auto* file = std::get_if<const index::File*>(&choice);
        return file != nullptr && !policy.objection(name, release.version, *file);
    });
    const auto has_label = [](const resolver::ListedRelease& it) { return !it.version.local().empty(); };
    if (!is_found && !lookup.notes.empty() && std::ranges::none_of(lookup.releases, has_label)) {
        std::erase(wanted_, name);
    }
    return is_found;
}

std::optional<Attempt> TorchSearch::next(const Services& services, const Lister& backends_of) {
    constexpr int most_attempts = 8;
    while (!wanted_.empty() && attempts_ < most_attempts) {
        if (waiting_.empty()) {
            if (next_candidate_ == decision_->candidates.size()) {
                break;
            }
            const Candidate& candidate = decision_->candidates[next_candidate_++];
            if (candidate.only_if == Candidate::Condition::None && !candidate.is_fallback) {
                std::ranges::for_each(backends_of(candidate), [&](const Backend& it) { add_series_of(it); });
            }
            continue;
        }
        Attempt attempt = std::move(waiting_.front());
        waiting_.pop_front();
        for (const spec::PackageName& name : std::vector(wanted_)) {
            if (has_wheel(name, attempt, services)) {
                attempt.is_for.push_back(name);
            }
        }
        if (!attempt.is_for.empty() && attempt.is_for == wanted_) {
            ++attempts_;
            return attempt;
        }
        if (attempt.is_for.size() > (best_partial_ ? best_partial_->is_for.size() : 0)) {
            best_partial_ = std::move(attempt);
        }
    }
    return std::exchange(best_partial_, std::nullopt);
}

std::set<spec::PackageName> requested_extensions(const Inputs& inputs) {
    std::set<spec::PackageName> names;
    for (const auto& [name, asked] : inputs.asked.packages) {
        const catalogue::Extension* known = inputs.catalogue.extension(name);
        const bool needs_one =
            asked.pin && !asked.pin->local().empty()
                ? fit_in_label(inputs.catalogue, name, *asked.pin).has_value()
                : !asked.by_url && known != nullptr && known->tie == catalogue::Extension::Tie::Torch;
        if (asked.required && needs_one && inputs.options.formats.allows_wheel(name)) {
            names.insert(name);
        }
    }
    return names;
}

Goal with_named_builds(const Inputs& inputs, index::Client& client) {
    const auto is_own_make = [](const index::File& file) {
        const auto version = resolver::version_in(file.filename, torch_name());
        return version && is_custom_build(*version);
    };
    Goal goal = inputs.goal;
    for (const std::string& url : inputs.options.named_indexes) {
        const auto index = index::Location::simple(url);
        for (const auto& [name, asked] : inputs.asked.packages) {
            if (!asked.required || asked.is_exact() || inputs.catalogue.is_exclusive(name) ||
                !is_steered(inputs.catalogue, name) || !index || !base::has(inputs.asked.users.locations, *index)) {
                continue;
            }
            std::optional<spec::Version> newest;
            for (const index::File& file : client.page(*index, name).files()) {
                const auto version = resolver::version_in(file.filename, name);
                newest = version && asked.specifier.contains(*version) ? std::max(newest, version) : newest;
            }
            if (newest && std::ranges::any_of(client.page(*index, torch_name()).files(), is_own_make)) {
                goal.constraints.push_back({{.name = name, .specifier = spec::SpecifierSet::pin(*newest)},
                                            Asker::Catalogue,
                                            "it is the build on the index that you named"});
            }
        }
    }
    return goal;
}

} // namespace rwheel::backend
