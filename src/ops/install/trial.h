#pragma once

#include "ops/install/extras.h"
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
    /// As the solution has it, or else as it is installed; null if it is absent.
    [[nodiscard]] const spec::CoreMetadata* metadata(const Solution& solution, const spec::PackageName& name) const;
    /// Whether other versions may be tried.
    [[nodiscard]] bool may_repair() const;
    /// The environment's, less the bounds that this request has overcome.
    [[nodiscard]] const env::State& state() const { return amended_state ? *amended_state : place.state; }

    LockedEnvironment& place;
    const Request& request;
    const std::optional<Cure>& cure;
    spec::Target target;
    /// Off for what was chosen for another system or Python, which cannot be tried with this one.
    VerifyMode verification;
    /// Those that this one leaves standing.
    env::Requests earlier;
    Extras extras;
    SourceBuilder sources;
    std::optional<env::State> amended_state;
};

/// A solution that is in place, and is taken out again unless it is committed. One exists at a time.
class Trial {
public:
    /// Fetching and building report to `context`.
    Trial(Installation& installation, Solution solution, const Context& context);

    [[nodiscard]] const Solution& solution() const { return solution_; }
    [[nodiscard]] env::HistoryEntry history_entry();

    [[nodiscard]] env::Verdict verify();
    /// For single checks, with `uses` in place of the application's.
    [[nodiscard]] env::Verifier verifier(std::vector<env::Use> uses) const;
    [[nodiscard]] env::Verifier verifier() const { return verifier(installation_.place.options.uses); }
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
