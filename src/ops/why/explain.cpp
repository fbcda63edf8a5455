#include "ops/why/explanation.h"

#include "backend/solve/backend.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/verify/modules.h"
#include "env/verify/verification.h"
#include "ops/why/chains.h"
#include "ops/why/claims.h"

#include <algorithm>
#include <array>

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
    Explainer(const Context& context, const env::Environment& environment, spec::PackageName name)
        : context_(context), catalogue_(context.catalogue()), target_(environment.interpreter.target),
          name_(std::move(name)), installed_(env::Installed::scan(environment)), state_(env::State::load(environment)),
          claims_(why::collect_claims(installed_, state_, target_, catalogue_)), chains_(claims_) {}

    Explanation describe() {
        std::string module = installed_.find(name_) == nullptr && history().empty() ? turn_to_provider() : "";
        Explanation result{
            .name = name_.to_string(), .held = state_.holds.contains(name_), .module = std::move(module)};
        if (const env::Distribution* present = installed_.find(name_)) {
            describe_installed(*present, result);
        }
        result.chains = chains_.to(name_);
        for (const Claim& claim : claims_[name_]) {
            if (claim.kind == Claim::Kind::Dormant) {
                result.dormant.push_back(claim.to_string());
            }
        }
        if (!result.version.empty()) {
            answer_why_here(result);
            answer_why_not_newer(result);
            answer_how_it_fits(result);
            answer_which_cards(result);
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
        return other != nullptr && (chains_.is_only_for_it(other->name()) ||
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

    /// If the name is a module of an installed distribution, goes on about that one, and returns the module.
    std::string turn_to_provider() {
        for (const env::Distribution& it : installed_.distributions) {
            for (const std::string& module : env::importable_modules(it, env::LooseModules::All)) {
                if (name_.is(spec::normalize_name(module))) {
                    name_ = it.name();
                    return module;
                }
            }
        }
        return {};
    }

    void answer_why_here(Explanation& result) const {
        constexpr std::size_t most_named = 3;
        std::vector<std::string> needers;
        for (const ChainLink& link : result.chains) {
            if (!link.name.empty()) {
                base::add_once(needers, link.name);
            }
        }
        const char* verb = needers.size() == 1 ? "needs" : "need";
        std::vector<std::string> causes;
        if (!result.chains.empty() && result.chains.front().name.empty()) {
            causes.push_back(result.chains.front().text);
        }
        if (!needers.empty()) {
            causes.push_back(fmt::format("{} {} it", base::some_of(needers, most_named), verb));
        }
        result.answer.push_back(causes.empty() ? "Nothing installed needs it."
                                               : fmt::format("It is here because {}.", base::join(causes, ", and ")));
    }

    [[nodiscard]] catalogue::Situation torchs_situation() const {
        const backend::EnvironmentState environment{target_, installed_, state_};
        const auto torch = backend::InstalledTorch::read(catalogue_, environment);
        return backend::installed_situation({catalogue_, environment, torch, {}, {}});
    }

    void answer_how_it_fits(Explanation& result) const {
        const catalogue::Situation situation = torchs_situation();
        const auto record = backend::ExtensionRecord::of(*installed_.find(name_), state_, catalogue_, situation);
        if (record && !record->is_assumed && situation.torch) {
            constexpr std::array verbs{"fits", "is compatible with", "may load with", "does not fit"};
            const auto grade = backend::grade_of(catalogue_, name_, record->fit, situation);
            result.answer.push_back(fmt::format("It {} for {}, which {} torch {}.",
                                                record->fit.built_with ? "was built here" : "is built", record->fit,
                                                verbs.at(static_cast<std::size_t>(grade)), *situation.torch));
        }
    }

    void answer_which_cards(Explanation& result) const {
        const env::Distribution& package = *installed_.find(name_);
        result.gpu_code = gpu::for_torch(catalogue_.gpu_use_of(name_, package.version()), torchs_situation(),
                                         env::own_code_of(catalogue_, package));
        std::erase_if(result.gpu_code, [](const wheel::Binary& it) { return it.kernels.empty(); });
        if (result.gpu_code.empty()) {
            return;
        }
        const std::vector<std::string> kernels = gpu::kernels_in(result.gpu_code);
        result.answer.push_back(fmt::format("It has kernels for {}.", gpu::describe_kernels(kernels)));
        for (const gpu::Device& card : context_.machine_at_a_glance().selected()) {
            const gpu::KernelFit fit = gpu::KernelFit::of(catalogue_, result.gpu_code, {card.effective_target()});
            if (fit.kind != gpu::KernelFit::Kind::Unknown) {
                const bool has_fallback = catalogue_.gpu_use_of(name_, installed_.find(name_)->version()).has_fallback;
                result.answer.push_back(
                    fmt::format("{} can run {}{}.", card, fit.lacks_kernels() ? "none of them" : "them",
                                fit.lacks_kernels() && has_fallback ? ", but it works without" : ""));
            }
        }
    }

    /// A limit is a cause only if it keeps out the next version that could otherwise be installed.
    void answer_why_not_newer(Explanation& result) {
        const std::vector<ChoiceRecord::PassedOver>& passed = result.choice.passed_over;
        const bool has_record = !result.choice.index.empty();
        const ChoiceRecord::PassedOver* next = nullptr;
        std::optional<spec::Version> nearest;
        for (const ChoiceRecord::PassedOver& group : passed) {
            for (const std::string& text : group.versions) {
                if (const auto it = spec::Version::parse(text);
                    it && !it->is_prerelease() && (!nearest || *it < *nearest)) {
                    nearest = *it;
                    next = &group;
                }
            }
        }
        const bool is_own_fault = next != nullptr && next->reason.starts_with("it ");
        std::vector<const Claim*> limits;
        for (const Claim& claim : claims_[name_]) {
            const bool keeps_next_out = nearest && !is_own_fault && !claim.specifier.contains(*nearest);
            if ((claim.from == nullptr || !followed_.contains(claim.from->name())) &&
                claim.kind != Claim::Kind::Dormant && keeps_newer_out(claim.specifier) && !follows_it(claim.from) &&
                fits(claim.specifier, result.version) && (claim.is_bound || keeps_next_out || !has_record)) {
                limits.push_back(&claim);
            }
        }
        // The tightest comes first.
        std::ranges::stable_sort(limits, [](const Claim* left, const Claim* right) {
            return !right->specifier.to_set().up_to_highest().is_subset_of(left->specifier.to_set().up_to_highest());
        });
        std::ranges::transform(limits, std::back_inserter(result.held_back_by), &Claim::to_string);

        if (result.held) {
            result.answer.emplace_back("It is held at this version.");
        } else if (is_own_fault) {
            // What stood in its way may have gone since.
            result.answer.push_back(fmt::format("When it was chosen, {} was passed over: {}.", *nearest, next->reason));
        } else if (!limits.empty()) {
            result.answer.push_back(fmt::format("{} {}.",
                                                has_record ? "It is not newer because" : "Its tightest limit is that",
                                                result.held_back_by.front()));
            follow_to_root(limits.front()->from, result);
        } else if (next != nullptr) {
            result.answer.push_back(
                fmt::format("When it was chosen, {} was passed over: {}.", next->versions.front(), next->reason));
        }
    }

    /// The package that holds it back may be held back in its turn.
    void follow_to_root(const env::Distribution* other, Explanation& result) {
        followed_.insert(name_);
        if (other == nullptr || followed_.contains(other->name()) ||
            state_.provenance_of(other->name(), other->version()) == nullptr) {
            return;
        }
        const spec::PackageName own = std::exchange(name_, other->name());
        Explanation next{.held = state_.holds.contains(name_)};
        describe_installed(*other, next);
        answer_why_not_newer(next);
        for (std::size_t i = 0; i < next.answer.size(); ++i) {
            const std::string& it = next.answer[i];
            result.answer.push_back(
                i == 0 ? fmt::format("As for {}: {}{}", name_, base::to_lower(it.substr(0, 1)), it.substr(1)) : it);
        }
        name_ = own;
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
        const catalogue::Toolkit toolkit = catalogue_.toolkit_of(torch->version(), system);
        std::vector<std::string> faults;
        for (const catalogue::Rule* rule :
             catalogue_.rules_for(name_, *version, {toolkit.runtime, toolkit.version, torch->version(), system})) {
            faults.push_back("it has a known fault with this torch: " + rule->reason);
        }
        return faults;
    }

    const Context& context_;
    const catalogue::Catalogue& catalogue_;
    const spec::Target& target_;
    spec::PackageName name_;
    env::Installed installed_;
    env::State state_;
    why::Claims claims_;
    why::Chains chains_;
    /// Those whose limits have led here.
    env::Names followed_;
};

} // namespace

Explanation explain(const Context& context, const env::Environment& environment, const spec::Requirement& question) {
    Explainer explainer(context, environment, question.name);
    Explanation explanation = explainer.describe();
    if (!question.specifier.empty() && !fits(question.specifier, explanation.version)) {
        explanation.asked = fmt::format("{}{}", explanation.name, question.specifier);
        explanation.why_not = explainer.reasons_against(question.specifier, explanation);
        explanation.found = explanation.found || !explanation.why_not.empty();
    }
    return explanation;
}

} // namespace rwheel::ops
