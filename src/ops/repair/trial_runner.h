#pragma once

#include "ops/change/proportion.h"
#include "ops/change/refusal.h"
#include "ops/change/trial.h"

#include <chrono>
#include <memory>

namespace rwheel::ops {

/// A set of versions that a repair has had in place.
struct TrialResult {
    Solution solution;
    /// What has been learned on the way to it.
    std::vector<env::LearnedBound> bounds;
    /// Of the import that it was tried for; nothing if that passed.
    std::optional<env::Finding> failure;
    /// 0 for the request's own solution.
    int trial = 0;
};

/// Puts one set of versions after another in place, within a limit of trials and time.
class TrialRunner {
public:
    TrialRunner(Installation& installation, std::unique_ptr<Trial> first);

    [[nodiscard]] const TrialResult& first() const { return first_; }
    [[nodiscard]] bool is_spent() const;
    /// As the result has it, or else as it is installed; null if it is absent.
    [[nodiscard]] const spec::CoreMetadata* metadata(const TrialResult& result, const spec::PackageName& name) const;

    /// Solves with `changes`, and imports `target`. That, torch and what is in `kept` stay as they are in `from`.
    /// Nothing if there is no such solution that leaves the rest whole and is within `scope`; or, with `must_add`, none
    /// that brings a new package.
    std::optional<TrialResult> attempt(const TrialResult& from, const std::vector<spec::Requirement>& changes,
                                       const spec::PackageName& target, env::Names kept, bool must_add = false);
    /// Grows whenever a result is put in place.
    [[nodiscard]] int placements() const { return placements_; }
    /// Puts it back in place if another has been there since.
    Trial& return_to(const TrialResult& result);
    /// The same, with files of the environment's own, so that it can be committed.
    Trial& settle_on(const TrialResult& result);
    void clear();
    /// Puts the result in place, and checks there what has failed. Nothing if that passes now.
    std::optional<env::Finding> try_again(const TrialResult& result, const env::Finding& failure);
    /// Has the later trials of its package make this import too.
    void insist_on(env::Use use) { uses_.push_back(std::move(use)); }

    /// The trials so far, and what has stood in the way.
    FailedRepair record;
    /// Of the failure that is being worked on.
    Scope scope;

    static constexpr int most_trials = 40;
    static constexpr int most_solves = 400;
    static constexpr std::chrono::minutes most_time{10};

private:
    [[nodiscard]] Solution solve_with(const TrialResult& from, const std::vector<spec::Requirement>& changes,
                                      const env::Names& kept) const;
    [[nodiscard]] Request without_new_builds(const TrialResult& from,
                                             const std::vector<spec::Requirement>& changes) const;
    [[nodiscard]] const resolver::ResolvedPackage* relic_in(const Solution& solution, const TrialResult& from,
                                                            const spec::PackageName& culprit) const;
    void place(Solution solution);

    Installation& installation_;
    Request request_;
    std::vector<env::Use> uses_;
    base::Reporter silent_;
    Context quiet_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    TrialResult first_;
    /// Whether each placement would otherwise copy gigabytes.
    bool borrows_;
    std::unique_ptr<Trial> trial_;
    /// The number of the result that `trial_` holds.
    int placed_ = 0;
    int placements_ = 0;
    int solves_ = 0;
};

} // namespace rwheel::ops
