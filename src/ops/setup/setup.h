#pragma once

#include "ops/setup/compromise.h"

namespace rwheel::ops {

/// What `setup` has found in one application, and what it would do or has done there.
struct SetupReport {
    /// Of a plan, it does not exist yet if `is_new`.
    env::Environment environment;
    bool is_new = false;
    std::vector<DoctorFinding> findings;
    Changes changes;
    /// Choices and risks to know of before agreeing.
    std::vector<std::string> remarks;
    /// The packages of which other versions are to be tried.
    std::vector<std::string> searches;
    /// The sources whose needs are not known until their code has run, which waits for consent.
    std::vector<std::string> unbuilt;
    /// The edited packages that are reinstalled only if that makes them import.
    std::vector<std::string> suspect_edits;
    bool changes_mask = false;
    bool clears_debris = false;

    [[nodiscard]] bool has_work() const;
    [[nodiscard]] bool healthy() const;
};

/// Installs or repairs one application, in one transaction.
class Setup {
public:
    /// Examines and plans, and changes nothing. Without an `environment`, one is planned with a Python of that
    /// `python_version`, which may be empty. Until it `has_consent`, it runs no code but that of installed packages.
    Setup(Context context, Application application, const std::optional<env::Environment>& environment,
          std::string python_version, Request settings, ChangeOptions options, bool has_consent);

    [[nodiscard]] const Application& application() const { return application_; }
    [[nodiscard]] const SetupReport& plan() const { return plan_; }
    /// Its findings are what is still wrong afterwards.
    SetupReport apply();
    /// For a plan without work: records who asks for what is there already, so that it outlasts another's `undo`.
    void record_requests();

private:
    SetupReport make_plan(const std::optional<env::Environment>& environment, bool has_consent);
    /// Empty if it cannot be told without builds that are deferred.
    SetupReport plan_install(const Context& context, const env::Environment& environment);
    [[nodiscard]] env::Environment make_environment(const Context& context, bool dry_run) const;
    void read_needs(const Context& context, const env::Environment& environment, bool exists);
    [[nodiscard]] Compromise negotiate(const env::Environment& environment) const;
    /// False, with nothing changed, if the application itself needs that package, or if nothing does.
    bool do_without(const std::string& name, const base::Error& error, const env::Environment& environment);
    void recall_failures(const env::Environment& environment);
    /// Whether there is something to do without, so that the rest can be tried again.
    bool retreat(const base::Error& error, const env::Environment& environment);
    /// Changes nothing. True if it has found suspect edits that are not at fault.
    bool spare_edits(const env::Environment& environment);
    /// Also gives the findings about what is needed.
    SetupReport install(const Context& context, const env::Environment& environment, bool dry_run);
    [[nodiscard]] Examination examine(const env::Environment& environment, bool may_search) const;
    [[nodiscard]] std::vector<DoctorFinding> worth_telling(const Examination& examination,
                                                           const env::Environment& environment) const;
    void add_absent_modules(SetupReport& report) const;

    Context context_;
    Application application_;
    std::string python_version_;
    Request settings_;
    ChangeOptions options_;
    Needs needs_;
    Examination examination_;
    Failures failures_;
    /// See `Restraint`.
    std::vector<std::string> not_from_edits_;
    /// The last that `install` found.
    std::optional<Compromise> compromise_;
    /// Last, as making it fills the others.
    SetupReport plan_;
};

} // namespace rwheel::ops
