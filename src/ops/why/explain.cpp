#include "ops/why/explanation.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "env/verify/verification.h"
#include "ops/why/claims.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using why::Claim;

bool keeps_newer_out(const spec::SpecifierSet& specifier) {
    return !specifier.contains(spec::Version::from_release({UINT32_MAX}));
}

bool fits(const spec::SpecifierSet& specifier, const std::string& version) {
    const auto parsed = spec::Version::parse(version);
    return parsed && specifier.contains(*parsed);
}

class Explainer {
public:
    Explainer(const Context& context, const env::Environment& environment, const spec::PackageName& name)
        : catalogue_(context.catalogue()), target_(environment.interpreter.target), name_(name),
          installed_(env::Installed::scan(environment)), state_(env::State::load(environment)),
          claims_(why::collect_claims(installed_, state_, target_)) {}

    Explanation describe() {
        Explanation result{.name = name_.to_string(), .held = state_.holds.contains(name_)};
        if (const env::Distribution* present = installed_.find(name_)) {
            describe_installed(*present, result);
        }
        result.chains = chains_to(name_, {}).value_or(std::vector<ChainLink>{});
        for (const Claim& claim : claims_[name_]) {
            if (claim.kind == Claim::Kind::Dormant) {
                result.dormant.push_back(claim.to_string());
            } else if (keeps_newer_out(claim.specifier) && !result.version.empty() && !follows_it(claim.from)) {
                result.held_back_by.push_back(claim.to_string());
            }
        }
        result.imported_by = optional_importers();
        result.history = history();
        result.found = !result.version.empty() || !claims_[name_].empty() || !result.imported_by.empty() ||
                       !result.history.empty();
        return result;
    }

    std::vector<std::string> reasons_against(const spec::SpecifierSet& asked, const Explanation& known) {
        std::vector<std::string> reasons;
        if (known.held) {
            reasons.push_back(fmt::format("{0} is held; `rwheel unhold {0}` releases it", name_));
        }
        for (const Claim& claim : claims_[name_]) {
            if (claim.kind != Claim::Kind::Dormant && asked.to_set().is_disjoint_from(claim.specifier.to_set())) {
                reasons.push_back(claim.to_string());
            }
        }
        for (const ChoiceRecord::PassedOver& passed : known.choice.passed_over) {
            if (std::ranges::any_of(passed.versions,
                                    [&](const std::string& version) { return fits(asked, version); })) {
                reasons.push_back("it was passed over: " + passed.reason);
            }
        }
        for (const env::HistoryEntry& entry : known.history) {
            const auto tried = std::ranges::find(entry.installed, known.name, &env::Release::name);
            if (!entry.reason.empty() && tried != entry.installed.end() && fits(asked, tried->version)) {
                reasons.push_back(fmt::format("`{}` was rolled back: {}", entry.command, entry.reason));
            }
        }
        std::ranges::move(known_faults(asked), std::back_inserter(reasons));
        return reasons;
    }

private:
    /// Whether `other` moves with the package, as torch's device wheels do, and so holds nothing back.
    [[nodiscard]] bool follows_it(const env::Distribution* other) const {
        return other != nullptr && (circular_.contains(other->name()) ||
                                    (name_ == env::torch_name() && catalogue_.is_support(other->name())));
    }

    void describe_installed(const env::Distribution& present, Explanation& result) const {
        result.version = present.version().to_string();
        result.installer = present.installer();
        result.satisfied_by = present.satisfied_by ? present.satisfied_by->to_string() : "";
        const env::Provenance* known = state_.provenance_of(name_, present.version());
        if (known != nullptr && result.installer == "rwheel") {
            result.choice = ChoiceRecord::from_json(known->choice);
            if (!known->verification.empty()) {
                result.verification =
                    fmt::format("{} ({})", known->verification, base::format_time(known->verified_at));
            }
        } else if (present.direct_url) {
            result.choice.url = present.direct_url->to_string();
        }
    }

    /// Nothing if every chain only leads back into `path`, as those through torch's device wheels do.
    std::optional<std::vector<ChainLink>> chains_to(const spec::PackageName& name, env::Names path) {
        path.insert(name);
        std::vector<ChainLink> links;
        bool is_needed = false;
        for (const Claim& claim : claims_[name]) {
            if (claim.kind == Claim::Kind::Request || claim.kind == Claim::Kind::Requirement) {
                is_needed = true;
                if (auto link = link_for(claim, path)) {
                    links.push_back(std::move(*link));
                }
            }
        }
        return is_needed && links.empty() ? std::nullopt : std::optional(std::move(links));
    }

    std::optional<ChainLink> link_for(const Claim& claim, const env::Names& path) {
        ChainLink link{.requirement = claim.requirement, .text = claim.to_string()};
        if (claim.from == nullptr) {
            return link;
        }
        const spec::PackageName& from = claim.from->name();
        if (path.contains(from) || circular_.contains(from)) {
            return std::nullopt;
        }
        link.name = from.to_string();
        link.version = claim.from->version().to_string();
        link.repeated = !shown_.insert(from).second;
        if (!link.repeated) {
            auto because = chains_to(from, path);
            if (!because) {
                circular_.insert(from);
                return std::nullopt;
            }
            link.because = std::move(*because);
        }
        return link;
    }

    std::vector<std::string> optional_importers() {
        env::Names declared{name_};
        for (const Claim& claim : claims_[name_]) {
            if (claim.kind == Claim::Kind::Requirement && claim.from != nullptr) {
                declared.insert(claim.from->name());
            }
        }
        const auto modules =
            installed_.find(name_) != nullptr ? env::modules_of({name_}, installed_) : std::set{name_.escaped()};
        env::Names importers =
            env::CheckPlanner(installed_, target_, catalogue_).importers(modules, declared, env::ImportDepth::Anywhere);
        for (const spec::PackageName& known : catalogue_.optional_importers(name_)) {
            if (installed_.find(known) != nullptr && !declared.contains(known)) {
                importers.insert(known);
            }
        }
        std::vector<std::string> names;
        std::ranges::transform(importers, std::back_inserter(names), &spec::PackageName::to_string);
        return names;
    }

    [[nodiscard]] std::vector<env::HistoryEntry> history() const {
        constexpr std::size_t most_entries = 5;
        const auto names_it = [&](const std::vector<env::Release>& releases) {
            return std::ranges::count(releases, name_.to_string(), &env::Release::name) > 0;
        };
        std::vector<env::HistoryEntry> entries;
        std::ranges::copy_if(state_.history, std::back_inserter(entries), [&](const env::HistoryEntry& entry) {
            return names_it(entry.installed) || names_it(entry.removed);
        });
        entries.erase(entries.begin(),
                      entries.end() - static_cast<std::ptrdiff_t>(std::min(entries.size(), most_entries)));
        return entries;
    }

    [[nodiscard]] std::vector<std::string> known_faults(const spec::SpecifierSet& asked) const {
        const env::Distribution* torch = installed_.find(env::torch_name());
        const auto version = asked.pinned_version();
        if (torch == nullptr || !version) {
            return {};
        }
        const spec::Os system = target_.platform().os;
        const gpu::Toolkit toolkit = catalogue_.toolkit_of(torch->version(), system);
        std::vector<std::string> faults;
        for (const gpu::Rule* rule :
             catalogue_.rules_for(name_, *version, {toolkit.runtime, toolkit.version, torch->version(), system})) {
            faults.push_back("it has a known fault with this torch: " + rule->reason);
        }
        return faults;
    }

    const gpu::Catalogue& catalogue_;
    const spec::Target& target_;
    const spec::PackageName& name_;
    env::Installed installed_;
    env::State state_;
    why::Claims claims_;
    env::Names shown_;
    env::Names circular_;
};

} // namespace

Explanation explain(const Context& context, const env::Environment& environment, const spec::Requirement& question) {
    Explainer explainer(context, environment, question.name);
    Explanation explanation = explainer.describe();
    if (!question.specifier.empty() && !fits(question.specifier, explanation.version)) {
        explanation.asked = fmt::format("{}{}", question.name, question.specifier);
        explanation.why_not = explainer.reasons_against(question.specifier, explanation);
        explanation.found = explanation.found || !explanation.why_not.empty();
    }
    return explanation;
}

} // namespace rwheel::ops
