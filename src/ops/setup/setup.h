#pragma once

#include "ops/project/sync.h"
#include "ops/pythons/choice.h"
#include "ops/setup/failures.h"
#include "ops/setup/needs.h"

namespace rwheel::ops {

/// What `setup` has found in one application, and what it would do or has done there.
struct SetupReport {
    /// Of a plan, it does not exist yet if `is_new`.
    env::Environment environment;
    bool is_new = false;
    /// The series of Python that the venv is moved to; empty if it stays.
    std::string moves_to;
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
    /// The folders of the git submodules that are to be fetched.
    std::vector<std::string> submodules;
    /// The program whose imports are tried, as in "main.py"; empty if there is none.
    std::string tried;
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
    /// Its findings are what is still wrong afterwards. Unless it `reviews` the outcome, they are only the lines that
    /// have given way, which is for a caller who goes on to run the program.
    SetupReport apply(bool reviews = true);
    /// For a plan without work: records who asks for what is there already, so that it outlasts another's `undo`.
    void record_requests();

private:
    SetupReport make_plan(const std::optional<env::Environment>& environment, bool has_consent);
    void recall_failures(const env::Environment& environment);
    /// Those of the examination, as far as the plan's changes leave them worth telling.
    void add_findings(SetupReport& plan);
    /// Examines the outcome, and remembers what has had no cure.
    void review(SetupReport& done);
    /// Empty if it cannot be told without builds that are deferred.
    SetupReport plan_install(const Context& context, const env::Environment& environment);
    [[nodiscard]] env::Environment make_environment(const Context& context, bool dry_run) const;
    [[nodiscard]] PythonNeeds python_needs() const;
    /// Nothing unless the application can have on another Python what it cannot on the venv's.
    [[nodiscard]] std::optional<SetupReport> plan_move(const Context& context,
                                                       const env::Environment& environment) const;
    /// Changes nothing. True if it has found suspect edits that are not at fault.
    bool spare_edits(const env::Environment& environment);
    /// The project's parts and the settings, with what its program imports and it does not list.
    [[nodiscard]] std::pair<SyncOptions, Request> for_project(const env::Environment& environment,
                                                              const Needs& needs) const;
    [[nodiscard]] Needs needs_in(const Context& context, const env::Environment& environment, bool exists) const;
    SetupReport sync(const Context& context, const env::Environment& environment, const ChangeOptions& options) const;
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
    /// The last setup's, until this one has its own.
    Failures failures_;
    /// Last, as making it fills the others.
    SetupReport plan_;
};

} // namespace rwheel::ops
