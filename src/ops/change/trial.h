#pragma once

#include "ops/change/installation.h"
#include "ops/change/prepare.h"

#include <future>

namespace rwheel::ops {

/// A solution that is in place, and is taken out again unless it is committed. One exists at a time.
class Trial {
public:
    /// Fetching and building report to `context`. One that `borrows` must not be committed; see `LinkMode::Borrow`.
    Trial(Installation& installation, Solution solution, const Context& context, bool borrows = false);
    /// Media that no import needs are left to download during the first `verify`, which must come before a commit.
    struct MediaLast {};
    Trial(Installation& installation, Solution solution, MediaLast /*way*/);

    [[nodiscard]] bool has_copied_much() const { return transaction_ && transaction_->has_copied_much(); }
    [[nodiscard]] const Solution& solution() const { return solution_; }
    [[nodiscard]] env::HistoryEntry history_entry();
    /// Of the wheels that it installs.
    [[nodiscard]] env::CodeByName gpu_code() {
        return applied_ ? applied_->change().facts.gpu_code : env::CodeByName();
    }

    [[nodiscard]] env::Verdict verify();
    /// For single checks, with `uses` in place of the application's.
    [[nodiscard]] env::Verifier verifier(std::vector<env::Use> uses) const;
    [[nodiscard]] env::Verifier verifier() const { return verifier(installation_.request.goal.uses); }
    [[nodiscard]] bool changes_files() const { return applied_.has_value(); }
    /// Calls `look` while the environment is as it was before.
    void while_reverted(const std::function<void()>& look);
    void roll_back();
    /// Has `commit` leave the checks pending. False if this change does not allow that.
    bool defer();
    /// `learned` are the bounds that this solution was found under.
    Changes commit(const env::Verdict& verdict, const std::vector<env::LearnedBound>& learned = {});

private:
    void place(const Plan& plan, const Context& context, bool borrows);
    [[nodiscard]] PreparedChange prepare_part(const Plan& plan, const Context& context, env::State state);

    Installation& installation_;
    Solution solution_;
    Plan plan_;
    env::State state_;
    std::optional<env::Transaction> transaction_;
    std::optional<AppliedChange> applied_;
    /// What is yet to be placed, and its download.
    Plan media_;
    std::future<void> arrival_;
};

} // namespace rwheel::ops
