#include "ops/setup/setup.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "ops/build/source.h"
#include "ops/environment_choice.h"
#include "ops/project/sync.h"
#include "ops/setup/edits.h"

#include <algorithm>
#include <mutex>

namespace rwheel::ops {
namespace {

using enum DoctorFinding::Severity;

/// Keeps what is said for the plan's one screen, and shows only what is going on.
class Remarks final : public base::Reporter {
public:
    explicit Remarks(base::Reporter& shown) : shown_(shown) {}

    void activity(std::string_view text) override { shown_.activity(text); }
    void detail(std::string_view text) override { shown_.detail(text); }
    void note(std::string_view text) override { keep(notes, text); }
    void warning(std::string_view text) override { keep(warnings, text); }

    std::vector<std::string> notes;
    std::vector<std::string> warnings;

private:
    void keep(std::vector<std::string>& list, std::string_view text) {
        const std::scoped_lock lock(mutex_);
        base::add_once(list, std::string(text));
    }

    base::Reporter& shown_;
    std::mutex mutex_;
};

/// What the last setup tried in vain: `{"imports": [TEXT...], "edits": [TEXT...], "packages": {NAME: ERROR}}`. It can
/// be done without.
base::Path uncured_file(const env::Environment& environment) {
    return environment.state_folder() / "uncured.json";
}

/// A failed build is not kept, as the next run may find the compiler that it lacked.
void save_uncured(const env::Environment& environment, const Examination& examination, const Failures& failures,
                  const std::vector<std::string>& not_from_edits) {
    base::Json packages = base::Json::Object();
    for (const auto& [name, error] : failures) {
        if (error.kind() == base::ErrorKind::Verification) {
            packages.set(name, error.message());
        }
    }
    const base::Json saved =
        base::Json::Object{{"imports", base::Json::array_of(examination.findings, std::mem_fn(&DoctorFinding::text))},
                           {"edits", base::Json::array_of(not_from_edits)},
                           {"packages", packages}};
    base::try_on_disk([&] { base::write_file_atomically(uncured_file(environment), saved.dump()); });
}

/// A project is only synced, which does not mend everything.
void leave_to_doctor(std::vector<DoctorFinding>& findings) {
    for (DoctorFinding& it : findings) {
        if (it.severity == Fixable) {
            it.severity = Manual;
            it.remedy = "`rwheel doctor --fix` in the project's folder mends this";
        }
    }
}

SyncOptions last_sync_options(const env::Environment& environment) {
    return {SyncRecord::load(environment).parts};
}

} // namespace

bool SetupReport::has_work() const {
    return is_new || !changes.empty() || !unbuilt.empty() || !searches.empty() || changes_mask || clears_debris;
}

bool SetupReport::healthy() const {
    return std::ranges::all_of(findings, [](const DoctorFinding& it) { return it.severity == Advice; });
}

Setup::Setup(Context context, Application application, const std::optional<env::Environment>& environment,
             std::string python_version, Request settings, ChangeOptions options, bool has_consent)
    : context_(std::move(context)), application_(std::move(application)), python_version_(std::move(python_version)),
      settings_(std::move(settings)), options_(std::move(options)), plan_(make_plan(environment, has_consent)) {}

SetupReport Setup::make_plan(const std::optional<env::Environment>& environment, bool has_consent) {
    std::vector<std::string> unbuilt;
    const Context building = std::exchange(context_, has_consent ? context_ : context_.deferring_builds(unbuilt));
    if (application_.retargets && !settings_.retarget) {
        settings_.retarget = true;
    }
    const bool is_new = !environment;
    Remarks said(context_.reporter());
    const env::Environment place = environment ? *environment : make_environment(context_.reporting_to(said), true);
    // A Python that is yet to be downloaded can build nothing.
    if (!place.interpreter.base_executable.is_absolute()) {
        context_ = context_.deferring_builds(unbuilt);
    }
    const Context quiet = context_.reporting_to(said);
    const std::vector<std::string> about_python = said.notes;
    read_needs(quiet, place, !is_new);
    not_from_edits_ = base::read_json_or_null(uncured_file(place))["edits"].texts();
    examination_ = is_new ? examine_machine(quiet) : examine(place, true);

    SetupReport plan = plan_install(quiet, place);
    plan.is_new = is_new;
    plan.unbuilt = unbuilt;
    context_ = building;
    const bool installs = !plan.changes.empty() || !plan.unbuilt.empty();
    if (application_.project && !installs) {
        leave_to_doctor(examination_.findings);
    }
    for (const env::Release& it : plan.changes.remove) {
        const spec::PackageName name = *spec::PackageName::parse(it.name);
        if (examination_.suspect_edits.contains(name)) {
            plan.suspect_edits.push_back(it.name);
        } else if (examination_.edited.contains(name)) {
            plan.remarks.push_back(fmt::format("{} {} must be replaced, and your edits to it with it; `rwheel undo` "
                                               "brings them back",
                                               it.name, it.version));
        }
    }
    base::add_each_once(plan.remarks, about_python);
    base::add_each_once(plan.remarks, said.warnings);
    // With nothing to install, a line that looks unmet is one that retargeting has set aside.
    if (is_new || !plan.has_work()) {
        std::erase_if(plan.findings, [](const DoctorFinding& it) { return it.severity == Fixable; });
    }
    std::ranges::copy(worth_telling(examination_, place), std::inserter(plan.findings, plan.findings.begin()));
    // What is about to be installed may supply them.
    if (!installs) {
        add_absent_modules(plan);
    }
    return plan;
}

SetupReport Setup::plan_install(const Context& context, const env::Environment& environment) try {
    recall_failures(environment);
    return install(context, environment, true);
} catch (const BuildDeferred&) {
    return {.environment = environment,
            .findings = {{"unmet-requirement", Fixable,
                          fmt::format("{} lacks packages that only a build can name", application_.name)}}};
} catch (const base::Error& failure) {
    if (failure.kind() != base::ErrorKind::NotFound || context.deferred_builds() == nullptr ||
        context.deferred_builds()->empty()) {
        throw;
    }
    return {.environment = environment,
            .findings = {{"unmet-requirement", Manual,
                          "unless the builds supply it, there is no solution: " + failure.message()}}};
}

env::Environment Setup::make_environment(const Context& context, bool dry_run) const {
    const auto shortfall = [&](const Context& quiet, const env::Interpreter& it) {
        const env::Environment empty = new_venv(quiet, application_.environment, it, true);
        return shortfall_of(quiet, Needs::read(quiet, application_, empty, settings_).request, it.target);
    };
    const PythonNeeds needs =
        application_.project
            ? python_needs_of(*application_.project, {}, settings_, python_version_)
            : PythonNeeds{python_version_, python_version_.empty() ? application_.pythons : spec::SpecifierSet(),
                          shortfall, false,
                          python_version_.empty() ? PythonPin::read(application_.folder, application_.folder)
                                                  : PythonPin()};
    return new_venv(context, application_.environment, choose_python(context, needs, dry_run), dry_run);
}

void Setup::read_needs(const Context& context, const env::Environment& environment, bool exists) {
    needs_ = Needs::read(context, application_, environment, settings_);
    if (exists && options_.verify != VerifyMode::Off) {
        needs_.add_imports(context, application_, environment);
    }
    options_.uses = needs_.uses;
}

Examination Setup::examine(const env::Environment& environment, bool may_search) const {
    ChangeOptions options = options_;
    options.repair = options.repair && may_search && !application_.project;
    const base::Json uncured = base::read_json_or_null(uncured_file(environment));
    return ops::examine(
        context_, environment, settings_, options,
        {.kept_edits = application_.project ? Restraint::KeptEdits::All : Restraint::KeptEdits::UnlessAtFault,
         .not_from_edits = not_from_edits_,
         .searched_in_vain = uncured["imports"].texts()});
}

std::vector<DoctorFinding> Setup::worth_telling(const Examination& examination,
                                                const env::Environment& environment) const {
    const env::Installed installed = env::Installed::scan(environment);
    const env::Names named = needs_.packages(installed);
    std::vector<DoctorFinding> findings = examination.findings;
    std::erase_if(findings, [&](const DoctorFinding& it) {
        // Such as one that wants a sound library. If anything loads it, that fails too, and is told.
        const auto name = spec::PackageName::parse(it.subject);
        const bool is_bystander = name && !named.empty() && !named.contains(*name) && !needs_.is_user(it.subject);
        return it.severity == Advice ? it.kind != "wrong-backend" && it.kind != "missing-files"
                                     : it.severity == Manual && is_bystander;
    });
    return findings;
}

Compromise Setup::negotiate(const env::Environment& environment) const {
    Remarks unheard(context_.reporter());
    const Context quiet = context_.reporting_to(unheard);
    const ChangeOptions planning{.dry_run = true, .break_system_packages = options_.break_system_packages};
    LockedEnvironment place(quiet, environment, planning);
    quiet.reporter().activity("Resolving");
    return Compromise::find(place, needs_, examination_, failures_);
}

void Setup::recall_failures(const env::Environment& environment) {
    const base::Json saved = base::read_json_or_null(uncured_file(environment));
    for (const auto& [name, message] : saved["packages"].members()) {
        do_without(name, base::Error(base::ErrorKind::Verification, message.text()), environment);
    }
}

bool Setup::do_without(const std::string& name, const base::Error& error, const env::Environment& environment) {
    const auto lines = [&] { return base::join(negotiate(environment).request.wanted.requirements, "\n"); };
    const std::string before = lines();
    if (!failures_.emplace(name, error).second) {
        return false;
    }
    try {
        if (lines() != before) {
            return true;
        }
    } catch (const base::Error& needed) {
        base::throw_if_interrupted();
        context_.reporter().detail(
            fmt::format("{} cannot do without {}: {}", application_.name, name, needed.message()));
    }
    failures_.erase(name);
    return false;
}

bool Setup::retreat(const base::Error& error, const env::Environment& environment) {
    for (const std::string& name : error.culprits) {
        if (do_without(name, error, environment)) {
            context_.reporter().warning(fmt::format("going on without {}: {}", name, error.message()));
            return true;
        }
    }
    // The application's own needs come before a plug-in that they break.
    return error.kind() == base::ErrorKind::Verification &&
           std::erase_if(options_.uses, [&](const env::Use& it) { return it.user != application_.name; }) > 0;
}

bool Setup::spare_edits(const env::Environment& environment) {
    Remarks unheard(context_.reporter());
    const Context quiet = context_.reporting_to(unheard);
    LockedEnvironment place(quiet, environment, options_);
    const env::Names spared = blameless_edits(place, *compromise_, examination_);
    for (const spec::PackageName& name : spared) {
        not_from_edits_.push_back(examination_.suspect_edits.at(name));
        context_.reporter().note(fmt::format("your edits to {} stay, as they are not why it fails to import", name));
    }
    return !spared.empty();
}

SetupReport Setup::install(const Context& context, const env::Environment& environment, bool dry_run) {
    ChangeOptions options = options_;
    options.dry_run = dry_run;
    if (application_.project) {
        Request request = settings_;
        request.reinstall = examination_.cure.reinstall;
        SyncResult result =
            sync_project(context, environment, *application_.project, last_sync_options(environment), request, options);
        SetupReport report{.environment = environment, .changes = std::move(result.changes)};
        if (!result.departures.empty() && !report.changes.empty()) {
            report.remarks = {fmt::format("the lock's torch cannot use this card, so {} will differ from the lock",
                                          base::counted(result.departures.size(), "package"))};
        }
        return report;
    }
    compromise_ = negotiate(environment);
    try {
        if (!dry_run && !examination_.suspect_edits.empty() && spare_edits(environment)) {
            examination_ = examine(environment, true);
            examination_.suspect_edits.clear();
            compromise_ = negotiate(environment);
        }
        const Compromise& compromise = *compromise_;
        LockedEnvironment place(context, environment, options);
        SetupReport report{.environment = environment,
                           .findings = compromise.findings,
                           .changes = ops::install(place, compromise.request, compromise.cure),
                           .changes_mask = compromise.cure.changes_mask,
                           .clears_debris = !place.installed.debris.empty()};
        std::ranges::transform(compromise.cure.imports, std::back_inserter(report.searches),
                               &spec::PackageName::to_string);
        return report;
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted || !retreat(error, environment)) {
            throw;
        }
    }
    return install(context, environment, dry_run);
}

void Setup::add_absent_modules(SetupReport& report) const {
    for (const env::Use& use : needs_.absent) {
        const auto explains = [&](const DoctorFinding& it) { return it.subject == use.user && it.severity == Manual; };
        if (std::ranges::none_of(report.findings, explains)) {
            report.findings.push_back(
                {"import", Manual,
                 fmt::format("{} imports {}, which nothing here supplies and it does not list ({})", use.user,
                             use.module, use.place),
                 fmt::format("see what the instructions of {} say to install", use.user), use.user});
        }
    }
}

void Setup::record_requests() {
    if (!compromise_ || needs_.optional.empty()) {
        return;
    }
    Remarks unheard(context_.reporter());
    const Context quiet = context_.reporting_to(unheard);
    try {
        LockedEnvironment place(quiet, plan_.environment, options_);
        ops::install(place, compromise_->request, compromise_->cure);
    } catch (const base::Error& error) {
        // The application has all that it needs, so an environment that may not be written to is no fault.
        base::throw_if_interrupted();
        context_.reporter().detail("the requests are not recorded: " + error.message());
    }
}

SetupReport Setup::apply() {
    const env::Environment environment = plan_.is_new ? make_environment(context_, false) : plan_.environment;
    Remarks unheard(context_.reporter());
    if (plan_.is_new) {
        read_needs(context_.reporting_to(unheard), environment, true);
    }
    SetupReport done = install(context_, environment, false);
    done.is_new = plan_.is_new;
    std::erase_if(done.findings, [](const DoctorFinding& it) { return it.severity == Fixable; });

    read_needs(context_.reporting_to(unheard), environment, true);
    Examination after = examine(environment, false);
    application_.project ? leave_to_doctor(after.findings) : after.give_up();
    for (DoctorFinding& it : after.findings) {
        if (context_.has_met_outage() && it.kind == "import" && it.severity == Manual) {
            it.remedy = "not all versions could be tried, so run setup again when the index answers";
        }
    }
    std::ranges::copy(worth_telling(after, environment), std::inserter(done.findings, done.findings.begin()));
    add_absent_modules(done);
    if (options_.repair && options_.verify != VerifyMode::Off && !context_.has_met_outage()) {
        save_uncured(environment, after, failures_, not_from_edits_);
    }
    return done;
}

} // namespace rwheel::ops
