#include "ops/deferred/judge.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/packages/bytecode.h"
#include "ops/change/prepare.h"
#include "ops/change/refusal.h"
#include "ops/deferred/take_back.h"
#include "ops/install/install.h"
#include "ops/repair/search.h"
#include "ops/stopwatch.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

using env::Finding;
using env::HistoryEntry;
using Before = env::Circumstances::Before;

env::Names blamed_for(const Finding& failure) {
    env::Names names{failure.distribution, failure.blame.origin};
    std::ranges::transform(failure.blame.suspects, std::inserter(names, names.end()), &env::Suspect::name);
    return names;
}

/// Whether one check can tell again if it fails.
bool is_repeatable(const Finding& failure) {
    return failure.kind == env::Check::Kind::Import || failure.gpu_worked;
}

class Judge {
public:
    Judge(const Context& context, const env::Environment& environment, const Options& settings, ChangeOptions options)
        : context_(context), environment_(environment), settings_(settings), options_(std::move(options)) {
        options_.verify = VerifyMode::Full;
        reopen();
    }

    void run() {
        if (entries_.empty()) {
            return;
        }
        const Stopwatch stopwatch;
        context_.reporter().activity("Checking imports");
        facts_ = merged_facts();
        env::Verdict verdict = check(facts_);
        keep_bytecode();
        // What was taken back may have hidden another failure.
        while (!taken_back_.empty()) {
            supply_needs();
            verdict.add(check({.changed = std::exchange(taken_back_, {}),
                               .requested = facts_.requested,
                               .to_mend = std::exchange(unsettled_, {}),
                               .orphans = facts_.orphans,
                               .gpu = facts_.gpu}));
        }
        std::erase_if(verdict.findings, [&](const Finding& it) { return has_changed_ && !persists(it); });
        std::erase_if(verdict.imported, [&](const auto& it) { return place_->installed.find(it) == nullptr; });
        report(verdict, false, stopwatch.to_string(), context_.reporter());

        base::throw_if_interrupted();
        std::ranges::for_each(place_->state.history, [](HistoryEntry& it) { it.pending.reset(); });
        place_->state.save(environment_);
    }

private:
    void reopen() {
        place_.emplace(context_, environment_, options_, env::State::load(environment_));
        entries_ = place_->state.unjudged();
    }

    /// Returns the verdict, less the findings that it has settled.
    env::Verdict check(const env::ChangeFacts& facts) {
        env::Verdict verdict = verifier(true).verify(facts, past());
        remember(verdict, place_->state);
        place_->state.save(environment_);
        verdict.records.value().save(environment_);
        // One that no other version can cure goes first, as its limits may stand in the way of the cures.
        std::ranges::stable_partition(verdict.findings, [](const Finding& it) { return it.blame.suspects.empty(); });
        // A failure that arose in a package's own code explains those of its users.
        std::ranges::stable_partition(verdict.findings,
                                      [](const Finding& it) { return it.blame.origin == it.distribution; });
        std::vector<Finding> left;
        for (Finding& finding : verdict.findings) {
            if (settle(finding)) {
                left.push_back(std::move(finding));
            }
        }
        verdict.findings = std::move(left);
        return verdict;
    }

    [[nodiscard]] env::ChangeFacts merged_facts() const {
        env::ChangeFacts facts{.gpu = gpu_of_installed(*place_)};
        for (const HistoryEntry& entry : entries_) {
            env::PendingChecks own = entry.pending.value_or(env::PendingChecks());
            facts.changed.merge(entry.names());
            facts.requested.merge(own.requested);
            facts.orphans.merge(own.orphans);
            facts.lost_data.merge(own.lost_data);
            facts.former_modules.merge(own.former_modules);
        }
        return facts;
    }

    /// Bytecode that is written beside earlier sources would be taken for that of the later ones.
    [[nodiscard]] env::Verifier verifier(bool may_compile) const {
        ChangeOptions options = options_;
        options.forbids_bytecode = options.forbids_bytecode || !may_compile;
        return verifier_for(context_, environment_, place_->state, options, {}, base::system_temp_directory());
    }

    /// Of all but the first `count`.
    [[nodiscard]] Reversal reversal_to(std::size_t count) const {
        return {{entries_.rbegin(), entries_.rend() - static_cast<std::ptrdiff_t>(count)}};
    }

    /// Another tool may have changed the same packages.
    bool is_possible(const Reversal& reversal) try {
        reversal.require_possible(*place_);
        return true;
    } catch (const base::Error& error) {
        obstacle_ = error.message();
        return false;
    }

    env::Past past() {
        const Reversal all = reversal_to(0);
        env::Names installed = env::names_in(place_->installed);
        std::ranges::for_each(all.names(), [&](const spec::PackageName& it) { installed.erase(it); });
        for (const Addition& back : all.changes(place_->installed).install) {
            installed.insert(*spec::PackageName::parse(back.release.name));
        }
        return {std::move(installed), [this, all](const auto& look) {
                    if (is_possible(all)) {
                        all.try_out(*place_, [&] { look(env::Installed::scan(environment_)); });
                    }
                }};
    }

    void keep_bytecode() const {
        for (const spec::PackageName& name : facts_.changed) {
            const auto known = place_->state.packages.find(name);
            if (known != place_->state.packages.end() && !known->second.sha256.empty()) {
                if (const auto wheel = context_.client().store().find(known->second.sha256)) {
                    env::keep_bytecode(*wheel, environment_);
                }
            }
        }
    }

    /// In the environment as it stands.
    [[nodiscard]] bool fails(const Finding& failure, bool may_compile) const {
        if (failure.gpu_worked) {
            const env::Past none{.visit = [](const auto&) {}};
            return !verifier(may_compile).verify({.to_mend = {env::torch_name()}, .gpu = facts_.gpu}, none).gpu_passed;
        }
        const auto again = verifier(may_compile).try_import(failure.distribution);
        return again && (failure.in_script || !again->in_script);
    }

    [[nodiscard]] bool persists(const Finding& failure) const {
        const env::Distribution* it = place_->installed.find(failure.distribution);
        return it != nullptr &&
               (is_repeatable(failure) ? fails(failure, true) : it->version().to_string() == failure.version);
    }

    bool fails_after(const Reversal& reversal, const Finding& failure) {
        bool has_failed = true;
        if (!reversal.names().empty() && is_possible(reversal)) {
            reversal.try_out(*place_, [&] { has_failed = fails(failure, false); });
        }
        return has_failed;
    }

    /// How many entries there are up to the last that has moved one of `names`.
    [[nodiscard]] std::size_t count_to_last_of(const env::Names& names) const {
        const auto moves_one = [&](const HistoryEntry& entry) {
            return std::ranges::any_of(entry.names(), [&](const spec::PackageName& it) { return names.contains(it); });
        };
        return static_cast<std::size_t>(entries_.rend() - std::find_if(entries_.rbegin(), entries_.rend(), moves_one));
    }

    /// The entry since which it fails. If the package had worked after its own, that is noted in `failure`, as a check
    /// after each entry would have found.
    HistoryEntry find_cause(Finding& failure) {
        std::size_t good = count_to_last_of({failure.distribution});
        const std::size_t suspected = count_to_last_of(blamed_for(failure));
        if (!is_repeatable(failure)) {
            return entries_[(good > 0 ? good : entries_.size()) - 1];
        }
        const bool is_own_lack = suspected == good && failure.diagnosis.kind != env::Diagnosis::Kind::Other &&
                                 failure.ruling != env::Ruling::RollBack;
        if (good > 0 && (is_own_lack || fails_after(reversal_to(good), failure))) {
            return entries_[good - 1];
        }
        if (good > 0) {
            failure.before = Before::Worked;
            failure.ruling = env::rule_on(failure.diagnosis.kind, {.before = failure.before});
        }
        std::size_t bad = entries_.size();
        while (bad > good + 1) {
            // The blame is usually right, and two looks then settle it.
            const std::size_t guess = suspected == bad ? bad - 1 : suspected;
            const std::size_t middle = guess > good && guess < bad ? guess : (good + bad) / 2;
            (fails_after(reversal_to(middle), failure) ? bad : good) = middle;
        }
        return entries_[bad - 1];
    }

    /// As after a single change: a mere warning is worth a search only if the culprit is known.
    [[nodiscard]] bool is_worth_repair(const Finding& failure) const {
        if (failure.kind == env::Check::Kind::Code) {
            return !failure.is_for_other_vendor;
        }
        return failure.kind == env::Check::Kind::Import &&
               (failure.ruling == env::Ruling::RollBack ||
                (is_of_versions(failure) && !facts_.orphans.contains(failure.distribution) &&
                 (facts_.requested.contains(failure.distribution) || !failure.diagnosis.absent.empty() ||
                  std::ranges::any_of(failure.blame.suspects, &env::Suspect::is_certain))));
    }

    /// Whether it has changed anything.
    bool repair(const spec::PackageName& name) {
        Request request{{}, settings_};
        Goal& goal = request.goal;
        goal.requirements.emplace_back(spec::UserRequirement{.name = name}, Asker::Doctor, "it is to be mended");
        goal.broken = {name};
        try {
            const bool has_moved = !reach(*place_, request).empty();
            has_changed_ = has_changed_ || has_moved;
            reopen();
            return has_moved;
        } catch (const base::Error& error) {
            base::throw_if_interrupted();
            context_.reporter().detail(fmt::format("{} could not be repaired: {}", name, error.message()));
            reopen();
            return false;
        }
    }

    /// The least that ends the failure. With `cause` go only those later changes, and those requests, that cannot do
    /// without what is at fault.
    TakeBack plan_take_back(const HistoryEntry& cause, const Finding& failure) {
        const env::Names blamed = blamed_for(failure);
        std::set<std::int64_t> ids{cause.id};
        env::Names overruled{failure.distribution};
        for (;;) {
            TakeBack plan = TakeBack::of(*place_, ids, overruled);
            if (plan.keepers.empty() || !is_repeatable(failure) || !fails_after(plan.reversal, failure)) {
                return plan;
            }
            const std::size_t known = ids.size() + overruled.size();
            const bool keeps_blamed =
                std::ranges::any_of(blamed, [&](const auto& it) { return plan.keepers.contains(it); });
            for (const auto& [name, keepers] : plan.keepers) {
                if (!keeps_blamed || blamed.contains(name)) {
                    ids.insert(keepers.begin(), keepers.end());
                    overruled.insert(name);
                }
            }
            if (ids.size() + overruled.size() == known) {
                return plan;
            }
        }
    }

    /// Such a request is of a line that found the package there, and so has no entry.
    void tell_lost_requests(const env::Requests& before, const Reversal& reversal) const {
        for (const spec::PackageName& name : reversal.names()) {
            const env::Distribution* now = place_->installed.find(name);
            for (const env::UserRequest& it :
                 before.contains(name) ? before.at(name) : std::vector<env::UserRequest>()) {
                const auto need = spec::Requirement::parse(it.requirement);
                if (need && !has_asked(reversal, it, name) &&
                    (now == nullptr || !need->specifier.contains(now->version()))) {
                    context_.reporter().warning(
                        fmt::format("with that, `{}`, from {}, is no longer met", it.requirement, it.source()));
                }
            }
        }
    }

    /// A release that has come back may need what went with an earlier line.
    void supply_needs() {
        env::Names needy;
        for (const env::UnmetRequirement& it :
             env::unmet_requirements(place_->installed, environment_.interpreter.target)) {
            if (it.found == nullptr && facts_.changed.contains(it.dependent->name()) &&
                facts_.changed.contains(it.requirement.name)) {
                needy.insert(it.dependent->name());
            }
        }
        options_.mends = 0;
        for (const spec::PackageName& name : needy) {
            options_.title = fmt::format("supply what {} needs", name);
            repair(name);
        }
    }

    bool take_back(const HistoryEntry& cause, const Finding& failure) {
        const TakeBack plan = plan_take_back(cause, failure);
        if (!is_possible(plan.reversal) || plan.reversal.names().empty()) {
            context_.reporter().warning(fmt::format("`{}` cannot be taken back: {}", cause.command,
                                                    obstacle_.empty() ? "others need what it installed" : obstacle_));
            return false;
        }
        const std::string story = story_of({.findings = {failure}});
        options_.title = fmt::format("take back `{}`", cause.command);
        plan.reversal.carry_out(*place_, plan.state_after(*place_, story));
        taken_back_.merge(plan.reversal.names());
        unsettled_.insert(failure.distribution);
        for (const HistoryEntry& it : std::views::reverse(plan.reversal.entries)) {
            context_.reporter().warning(fmt::format(
                "`{}`, from {}, was taken back: {}\n  remedy: {}", it.command, it.owner, story,
                failure.diagnosis.remedy.empty() ? "to install it anyway, repeat that command with `--verify warn`"
                                                 : failure.diagnosis.remedy));
        }
        has_changed_ = true;
        const env::Requests asked = place_->state.requested;
        reopen();
        tell_lost_requests(asked, plan.reversal);
        return true;
    }

    /// Whether the finding is left to be told.
    bool settle(Finding& failure) {
        if (failure.before == Before::WasBroken || entries_.empty()) {
            return true;
        }
        if (has_changed_ && !persists(failure)) {
            return false;
        }
        const HistoryEntry cause = find_cause(failure);
        options_.owner = cause.owner;
        options_.title = fmt::format("repair after `{}`", cause.command);
        options_.mends = cause.id;
        if (is_worth_repair(failure) && repair(failure.distribution) && !persists(failure)) {
            return false;
        }
        options_.mends = 0;
        return failure.ruling != env::Ruling::RollBack || !take_back(cause, failure);
    }

    const Context& context_;
    const env::Environment& environment_;
    const Options& settings_;
    ChangeOptions options_;
    std::optional<LockedEnvironment> place_;
    /// Oldest first.
    std::vector<HistoryEntry> entries_;
    env::ChangeFacts facts_;
    /// What has been taken back since the last check, and whose failures that was for.
    env::Names taken_back_;
    env::Names unsettled_;
    /// Since the verdict.
    bool has_changed_ = false;
    /// To the last reversal that was not possible.
    std::string obstacle_;
};

} // namespace

void judge(const Context& context, const env::Environment& environment, const Options& settings,
           ChangeOptions options) {
    Judge(context, environment, settings, std::move(options)).run();
}

} // namespace rwheel::ops
