#include "ops/install/trial.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/mask/mask_hook.h"
#include "ops/install/choice_record.h"
#include "ops/install/kernels.h"
#include "ops/install/known_code.h"
#include "ops/install/pip_report.h"
#include "ops/install/requests.h"
#include "ops/pythons/as_before.h"
#include "ops/repair/proportion.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

bool is_foreign(const spec::Target& target, const spec::Target& own) {
    return target.platform().os != own.platform().os || target.platform().arch != own.platform().arch ||
           target.markers().python_version != own.markers().python_version;
}

/// What a repair only demanded while it searched is from now on explained by what it learned.
void credit_bounds(const std::vector<env::LearnedBound>& learned, resolver::Resolution& resolution) {
    for (resolver::ResolvedPackage& package : resolution.packages) {
        std::erase_if(package.edges,
                      [](const resolver::Edge& edge) { return edge.dependency.reason == Trial::demand_reason; });
        const auto bound =
            std::ranges::find(learned, package.name(), [](const env::LearnedBound& it) { return it.requirement.name; });
        for (resolver::PassedOver& passed : package.passed_over) {
            if (base::contains(passed.reason, Trial::demand_reason)) {
                passed.reason = bound == learned.end()
                                    ? "a repair kept this version"
                                    : fmt::format("{} {} {}", bound->of, bound->version, bound->reason);
            }
        }
    }
}

/// Those of the torch set stand for a card, and are chosen anew with the backend.
Extras extras_to_guard(const LockedEnvironment& place, const spec::Target& target) {
    Extras extras = active_extras(place.installed, place.state, target);
    std::erase_if(
        extras, [&](const auto& it) { return it.second.empty() || place.context.catalogue().is_exclusive(it.first); });
    return extras;
}

/// What an extra brought in stays when its package is upgraded without it, and so do its limits.
void keep_extras(const Extras& extras, resolver::Resolution& resolution) {
    for (resolver::ResolvedPackage& package : resolution.packages) {
        if (const auto earlier = extras.find(package.name()); earlier != extras.end()) {
            base::add_each_once(package.extras, earlier->second);
        }
    }
}

/// An upgrade of a culprit must not get around its bound by an older release of the package that has it.
std::vector<resolver::EarlierRequest> floors_under_bounds(const std::vector<env::LearnedBound>& bounds,
                                                          const Request& request) {
    const auto& lines = request.wanted.requirements;
    std::vector<resolver::EarlierRequest> floors;
    for (const env::LearnedBound& bound : bounds) {
        const spec::PackageName& culprit = bound.requirement.name;
        const bool is_upgraded =
            request.upgrade.contains(culprit) ||
            (request.upgrade_requested && std::ranges::count(lines, culprit, &spec::UserRequirement::name) > 0);
        const auto is_limited = [&](const spec::UserRequirement& it) {
            return it.name == bound.of && !it.specifier.empty();
        };
        if (is_upgraded && !request.exact && std::ranges::none_of(lines, is_limited)) {
            floors.push_back(
                {{.name = bound.of,
                  .specifier = *spec::SpecifierSet::parse(">=" + bound.version.without_local().to_string())},
                 "a repair"});
        }
    }
    return floors;
}

/// Another tool leaves no record of the index that a file ties its package to. One with no version serves only for
/// that.
void remember_homes(const Request& request, const Solution& solution, env::State& state) {
    for (const auto& [name, index] : request.own_indexes) {
        if (const resolver::ResolvedPackage* it = solution.resolution.find(name); it != nullptr && !it->artifact) {
            const ChoiceRecord choice{.url = index.url(), .index = index.url(), .index_is_flat = index.is_flat()};
            state.packages.try_emplace(name, env::Provenance{.choice = choice.to_json()});
        }
    }
}

Request lines_from_files(Request request) {
    std::erase_if(request.wanted.requirements, [](const spec::UserRequirement& it) { return it.origin.file.empty(); });
    return request;
}

} // namespace

Installation::Installation(LockedEnvironment& place, const Request& request, const std::optional<Cure>& cure)
    : place(place), request(request), cure(cure), target(request.target_from(place.environment.interpreter.target)),
      verification(is_foreign(target, place.environment.interpreter.target) || !request.tags.abis.empty() ||
                           !request.tags.implementation.empty()
                       ? VerifyMode::Off
                       : place.options.verify),
      earlier(not_replaced(place.state.requested, cure ? lines_from_files(request) : request)),
      extras(request.exact ? Extras() : extras_to_guard(place, target)),
      sources(place.context, place.environment.interpreter, request) {}

EnvironmentState Installation::environment() const {
    std::vector<resolver::EarlierRequest> limits = limits_among(earlier);
    std::ranges::move(floors_under_bounds(state().bounds, request), std::back_inserter(limits));
    EnvironmentState environment{target, place.installed, state(), true, std::move(limits), extras};
    environment.stays_trimmed = cure.has_value();
    return environment;
}

const spec::CoreMetadata* Installation::metadata(const Solution& solution, const spec::PackageName& name) const {
    if (const resolver::ResolvedPackage* package = solution.resolution.find(name)) {
        return &package->metadata;
    }
    const env::Distribution* installed = place.installed.find(name);
    return installed != nullptr ? &installed->metadata : nullptr;
}

bool Installation::may_repair() const {
    return place.options.repair && request.follows_dependencies() && !request.wanted.require_hashes;
}

Plan Installation::plan_for(const Solution& solution) const {
    Plan plan = Plan::to_reach(solution, place.installed, request.exact);
    if (cure) {
        plan.debris.clear();
        for (const env::Debris& debris : place.installed.debris) {
            plan.debris.push_back(&debris);
        }
    }
    return plan;
}

Changes Installation::changes_for(const Plan& plan, const Solution& solution) const {
    Changes changes = plan.changes();
    if (place.options.lists_kept) {
        changes.kept = kept_by(solution.resolution, place.installed);
    }
    if (place.options.wants_report) {
        changes.report = report_items(place.context, solution.resolution);
    }
    return changes;
}

Trial::Trial(Installation& installation, Solution solution, const Context& context)
    : installation_(installation), solution_(std::move(solution)), plan_(installation.plan_for(solution_)) {
    const LockedEnvironment& place = installation.place;
    const Request& request = installation.request;
    for (resolver::ResolvedPackage& package : solution_.resolution.packages) {
        if (installation.cure) {
            std::erase_if(package.edges, [](const resolver::Edge& it) { return !it.from && it.origin.file.empty(); });
            package.requested = package.requested &&
                                std::ranges::any_of(package.edges, [](const resolver::Edge& it) { return !it.from; });
        }
    }
    state_ =
        state_after(solution_, plan_, installation.state(), requests_after(installation.earlier, request, solution_));
    remember_homes(request, solution_, state_);
    const bool changes_mask = installation.cure && installation.cure->changes_mask;
    state_.mask = changes_mask ? installation.cure->mask : state_.mask;
    if (plan_.empty() && !changes_mask) {
        return;
    }
    installation.sources.use_solution(solution_);
    transaction_.emplace(place.environment, place.state, place.context.reporter());
    PreparedChange change = prepare(context, place, solution_, plan_, state_, installation.sources, *transaction_,
                                    installation.verification);
    for (const wheel::StoredWheel& wheel : change.wheels) {
        if (const resolver::ResolvedPackage* it = solution_.resolution.find(*spec::PackageName::parse(wheel.name))) {
            require_known_code(context, request, it->artifact.value(), wheel);
        }
    }
    change.facts.lenient = request.no_dependencies && !request.exact;
    // One package that stays broken is no reason to leave all the rest so.
    if (installation.cure) {
        change.facts.requested.clear();
        if (!installation.cure->kept_edits.empty()) {
            // It comes last, and so wins over the wheels' own files.
            env::Payload& edits = change.files.added.emplace_back(
                env::Payload{.owner = "your edits", .folder = place.environment.root(), .is_environments_own = true});
            for (const auto& [name, paths] : installation.cure->kept_edits) {
                const resolver::ResolvedPackage* next = solution_.resolution.find(name);
                if (next != nullptr && next->artifact && next->version() == place.installed.find(name)->version()) {
                    for (const std::string& path : paths) {
                        edits.files.push_back({.path = path, .source = path});
                    }
                }
            }
        }
        change.facts.to_mend = installation.cure->imports;
        change.facts.to_mend.insert(installation.cure->casualties.begin(), installation.cure->casualties.end());
    }
    change.owner = owner_of(request);
    change.mask_is_fresh = changes_mask;
    if (is_foreign(installation.target, place.environment.interpreter.target)) {
        change.facts.gpu = {};
    }
    applied_.emplace(place, *transaction_, std::move(change), installation.verification);
}

env::HistoryEntry Trial::history_entry() {
    return applied_ ? ops::history_entry(installation_.place, applied_->change()) : env::HistoryEntry();
}

env::Verdict Trial::verify() {
    if (applied_) {
        env::Verdict verdict = applied_->verify();
        excuse_mended_scripts(installation_.place.state, verdict);
        excuse_broken_before_switch(installation_.place, verdict);
        return verdict;
    }
    env::Verdict verdict;
    for (const spec::PackageName& name : installation_.cure ? installation_.cure->imports : env::Names()) {
        if (auto finding = verifier().try_import(name)) {
            finding->before = env::Circumstances::Before::WasBroken;
            verdict.findings.push_back(std::move(*finding));
        }
    }
    return verdict;
}

env::Verifier Trial::verifier(std::vector<env::Use> uses) const {
    const LockedEnvironment& place = installation_.place;
    ChangeOptions options = place.options;
    options.uses = std::move(uses);
    return verifier_for(place.context, place.environment, state_, options,
                        transaction_ ? transaction_->work_folder() : base::system_temp_directory());
}

void Trial::roll_back() {
    if (applied_) {
        applied_->keep_bytecode();
        transaction_->roll_back();
    }
}

Changes Trial::commit(const env::Verdict& verdict, const std::vector<env::LearnedBound>& learned) {
    env::State& state = applied_ ? applied_->change().state : state_;
    for (const env::LearnedBound& bound : learned) {
        std::erase_if(state.bounds, [&](const env::LearnedBound& it) { return bound.replaces(it); });
        if (bound.of != bound.requirement.name) {
            state.bounds.push_back(bound);
        }
    }
    credit_bounds(learned, solution_.resolution);
    keep_extras(installation_.extras, solution_.resolution);
    record_choices(solution_, state);

    const LockedEnvironment& place = installation_.place;
    if (applied_) {
        applied_->commit(verdict);
    } else {
        state.mask_is_off = !place.options.gpu_mask.value_or(!state.mask_is_off);
        if (state.to_json().dump() != place.state.to_json().dump()) {
            state.save(place.environment);
        }
        base::try_on_disk([&] { env::update_mask_hook(place.environment, state, override_guard_after(place, {})); });
    }
    Changes changes = installation_.changes_for(plan_, solution_);
    changes.repairs = learned;
    return changes;
}

} // namespace rwheel::ops
