#pragma once

#include "ops/install/install.h"
#include "ops/install/prepare.h"

namespace rwheel::ops {

/// One request on its way into one environment.
struct Installation {
    Installation(LockedEnvironment& place, const Request& request, const std::optional<Cure>& cure);

    /// What the request is solved against.
    [[nodiscard]] EnvironmentState environment() const;
    [[nodiscard]] Plan plan_for(const Solution& solution) const;
    [[nodiscard]] Changes changes_for(const Plan& plan, const Solution& solution) const;

    LockedEnvironment& place;
    const Request& request;
    const std::optional<Cure>& cure;
    spec::Target target;
    /// Off for what was chosen for another system or Python, which cannot be tried with this one.
    VerifyMode verification;
    /// Those that this one leaves standing.
    env::Requests earlier;
    SourceBuilder sources;
};

/// A solution that is in place, and is taken out again unless it is committed. One exists at a time.
class Trial {
public:
    /// Fetching and building report to `context`.
    Trial(Installation& installation, Solution solution, const Context& context);

    [[nodiscard]] const Solution& solution() const { return solution_; }
    [[nodiscard]] env::HistoryEntry history_entry();

    [[nodiscard]] env::Verdict verify();
    /// For single checks.
    [[nodiscard]] env::Verifier verifier() const;
    void roll_back();
    /// `learned` are the bounds that this solution was found under.
    Changes commit(const env::Verdict& verdict, const std::vector<env::LearnedBound>& learned = {});

    /// The reason of the demands that a repair adds.
    static constexpr std::string_view demand_reason = "a repair is trying it";

private:
    Installation& installation_;
    Solution solution_;
    Plan plan_;
    env::State state_;
    std::optional<env::Transaction> transaction_;
    std::optional<AppliedChange> applied_;
};

} // namespace rwheel::ops
