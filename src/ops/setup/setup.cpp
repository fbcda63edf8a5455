#include "ops/setup/setup.h"

#include "backend/relax.h"
#include "base/fs/files.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/python/discovery.h"
#include "env/venv/venv_config.h"
#include "gpu/ranking.h"
#include "ops/git.h"
#include "ops/project/sync.h"
#include "ops/pythons/environment_choice.h"
#include "ops/pythons/switch.h"
#include "ops/setup/edits.h"
#include "ops/setup/setup_goal.h"
#include "ops/setup/supply.h"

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

/// The application starts all the same, and may never ask that of it.
bool is_of_one_packages_gpu_use(const DoctorFinding& it) {
    return it.kind == "gpu-libraries" || it.kind == "gpu-call" || it.kind == "triton" ||
           (it.kind == "no-kernels" && !env::torch_name().is(it.subject));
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

std::vector<DoctorFinding> left_out_in(const Changes& changes, const Application& application) {
    std::vector<DoctorFinding> findings;
    for (const MovedLine& it : changes.moved) {
        if (it.version.empty()) {
            findings.push_back(
                {"left-out", Manual,
                 fmt::format("{} asks for `{}`, which cannot be had: {}", application.name, it.line, it.reason),
                 "if the program needs it, see what its instructions say to install"});
        }
    }
    return findings;
}

std::string limits_in(const Needs& needs, const env::State& state) {
    std::set<std::string> lines;
    for (const Demands* each : {&needs.request.goal.requirements, &needs.optional}) {
        std::ranges::transform(*each, std::inserter(lines, lines.end()), &Demand::to_string);
    }
    return base::sha256(base::join(lines, "\n") + base::join(state.holds, " ")).hex();
}

/// As `--gpu`, the cards that a variable hides by naming one that is not there. That is a slip, which the checks will
/// name, and no wish for the processor as an empty value or -1 is.
std::string cards_hidden_by_slip(const Context& context) {
    const gpu::Machine& machine = context.machine_at_a_glance();
    std::vector<std::string> targets;
    for (const gpu::Device& it : machine.selected().empty() ? machine.devices : std::vector<gpu::Device>()) {
        const std::string mask = it.hidden_by.empty() ? "" : machine.readings->variable(it.hidden_by).value_or("");
        if (!mask.empty() && !mask.starts_with('-') && !it.target.empty()) {
            base::add_once(targets, it.effective_target());
        }
    }
    return base::join(gpu::preferred_targets(context.catalogue(), std::move(targets)), ",");
}

/// One that is yet to be downloaded has no program, or has borrowed that of another version to read sources with.
bool is_here(const Context& context, const env::Interpreter& python) {
    return python.base_executable.is_absolute() &&
           env::find_interpreter(base::to_text(python.base_executable), context.cache()).target.python() ==
               python.target.python();
}

} // namespace

bool SetupReport::has_work() const {
    return is_new || !moves_to.empty() || !changes.empty() || !unbuilt.empty() || !searches.empty() || changes_mask ||
           clears_debris || !submodules.empty();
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
    if (application_.retargets && !settings_.goal.retarget) {
        settings_.goal.retarget = true;
    }
    if (settings_.goal.gpu.empty() || settings_.goal.gpu == gpu::GpuSpec().to_string()) {
        const std::string hidden = cards_hidden_by_slip(context_);
        settings_.goal.gpu = hidden.empty() ? settings_.goal.gpu : hidden;
    }
    const bool is_new = !environment;
    Remarks said(context_.reporter());
    const env::Environment place = environment ? *environment : make_environment(context_.reporting_to(said), true);
    // A Python that is yet to be downloaded can build nothing.
    if (is_new && !is_here(context_, place.interpreter)) {
        context_ = context_.deferring_builds(unbuilt);
    }
    const Context quiet = context_.reporting_to(said);
    needs_ = needs_in(quiet, place, !is_new);
    std::vector<std::string> about_python = said.notes;
    if (!is_new && application_.repository && !application_.project && env::VenvConfig::read(place.root()) &&
        !python_version_.empty() && !env::fits_version_request(place.interpreter.target, python_version_)) {
        context_ = building;
        const std::string text = fmt::format("you ask for Python {}, and the venv has {}", python_version_,
                                             place.interpreter.target.python());
        return {.environment = place, .moves_to = python_version_, .findings = {{"wrong-python", Fixable, text}}};
    }
    if (auto move = is_new || application_.pythons.contains(place.interpreter.target.python())
                        ? std::nullopt
                        : plan_move(quiet, place)) {
        context_ = building;
        return std::move(*move);
    }
    recall_failures(place);
    examination_ = is_new ? examine_machine(quiet) : examine(place, true);

    SetupReport plan = plan_install(quiet, place);
    if (!plan.moves_to.empty()) {
        context_ = building;
        return plan;
    }
    plan.is_new = is_new;
    if (application_.entry && options_.verify != VerifyMode::Off) {
        plan.tried = base::to_portable_text(application_.entry->entry.lexically_relative(application_.folder));
    }
    plan.unbuilt = unbuilt;
    context_ = building;
    add_findings(plan);
    if (application_.repository) {
        plan.submodules = application_.repository->absent_submodules();
        if (const auto date = date_of_repository(application_.folder); date && !plan.changes.empty()) {
            about_python.push_back(fmt::format("what the repository leaves open starts from its date, {}",
                                               base::format_time(*date).substr(0, std::size("YYYY-MM-DD") - 1)));
        }
    }
    base::add_each_once(plan.remarks, about_python);
    base::add_each_once(plan.remarks, said.warnings);
    return plan;
}

void Setup::recall_failures(const env::Environment& environment) {
    const env::State state = env::State::load(environment);
    failures_ = Failures::from_json(state.failures);
    const std::string limits = limits_in(needs_, state);
    if (const std::string before = std::exchange(failures_.limits, limits);
        (!before.empty() && before != limits) || context_.options().network.refresh) {
        failures_.imports.clear();
    }
}

void Setup::add_findings(SetupReport& plan) {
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
    // With nothing to install, a line that looks unmet is one that retargeting has set aside.
    if (plan.is_new || !plan.has_work()) {
        std::erase_if(plan.findings, [](const DoctorFinding& it) { return it.severity == Fixable; });
    }
    std::ranges::copy(worth_telling(examination_, plan.environment),
                      std::inserter(plan.findings, plan.findings.begin()));
    // What is about to be installed may supply them.
    if (!installs) {
        add_absent_modules(plan);
    }
}

SetupReport Setup::plan_install(const Context& context, const env::Environment& environment) try {
    return install(context, environment, true);
} catch (const base::Error& failure) {
    if (failure.kind() == base::ErrorKind::Deferred) {
        return {.environment = environment,
                .findings = {{"unmet-requirement", Fixable,
                              fmt::format("{} lacks packages that only a build can name", application_.name)}}};
    }
    if (auto move = failure.other_python.empty() ? std::nullopt : plan_move(context, environment)) {
        return std::move(*move);
    }
    if (failure.kind() != base::ErrorKind::NotFound || context.deferred_builds() == nullptr ||
        context.deferred_builds()->empty()) {
        throw;
    }
    return {.environment = environment,
            .findings = {{"unmet-requirement", Manual,
                          "unless the builds supply it, there is no solution: " + failure.message()}}};
}

PythonNeeds Setup::python_needs() const {
    const bool uses_torch = application_.repository && application_.repository->mentioned_modules().contains("torch");
    const auto shortfall = [this, uses_torch](const Context& quiet, const env::Interpreter& it) {
        const env::Environment empty = new_venv(quiet, application_.environment, it, true);
        Needs needs = needs_in(quiet, empty, false);
        // Even if this script does without, the next will want a torch for the card.
        if (uses_torch && !application_.project) {
            needs.optional.emplace_back(spec::UserRequirement{.name = env::torch_name()});
        }
        if (application_.project) {
            const auto [options, request] = for_project(empty, needs);
            return python_needs_of(*application_.project, options, request, python_version_).shortfall(quiet, it);
        }
        if (application_.repository) {
            std::ranges::move(needs.optional, std::back_inserter(needs.request.goal.requirements));
        }
        Shortfall found = shortfall_of(quiet, needs.request, it.target);
        if (!needs.pythons.contains(it.target.python())) {
            // Code may run on a later Python than it names, but seldom on an earlier one.
            ++(spec::supports_python(needs.pythons, it.target.python()) ? found.size.second : found.size.first);
            found.text = fmt::format("the repository asks for Python {}", needs.pythons);
        }
        return found;
    };
    const auto workspace = application_.repository ? Workspace::find(application_.folder) : std::nullopt;
    const bool is_synced_too = workspace && workspace->current == application_.folder && !workspace->declares_nothing();
    PythonNeeds needs =
        application_.project
            ? python_needs_of(*application_.project, {}, settings_, python_version_)
            : PythonNeeds{python_version_,
                          !python_version_.empty() ? spec::SpecifierSet()
                          : is_synced_too          ? workspace->requires_python()
                                                   : application_.pythons,
                          {},
                          application_.repository && python_version_.empty(),
                          python_version_.empty() ? PythonPin::read(application_.folder, application_.folder)
                                                  : PythonPin()};
    needs.shortfall = shortfall;
    needs.upper_limit_may_yield = application_.project && application_.repository && python_version_.empty();
    return needs;
}

env::Environment Setup::make_environment(const Context& context, bool dry_run) const {
    PythonNeeds needs = python_needs();
    needs.is_told = !dry_run;
    return new_venv(context, application_.environment, choose_python(context, needs, dry_run), dry_run);
}

std::optional<SetupReport> Setup::plan_move(const Context& context, const env::Environment& environment) const {
    const spec::Target& own = environment.interpreter.target;
    const env::Installed installed = env::Installed::scan(environment);
    const auto is_met_now = [&](const Demand& it) { return is_met(it, installed, own); };
    if (application_.project || !env::VenvConfig::read(environment.root()) ||
        std::ranges::all_of(needs_.request.goal.requirements, is_met_now)) {
        return std::nullopt;
    }
    PythonNeeds needs = python_needs();
    needs.shortfall = [&](const Context& quiet, const env::Interpreter& it) {
        return shortfall_of(quiet, needs_.request, it.target);
    };
    base::Reporter silent;
    const Context quiet = context.reporting_to(silent);
    const auto shortfall_on = [&](const env::Interpreter& it) -> Shortfall {
        try {
            return needs.shortfall(quiet, it);
        } catch (const resolver::NoSolution& proof) {
            return {{SIZE_MAX, 0}, proof.message()};
        }
    };
    try {
        const Shortfall here = shortfall_on(environment.interpreter);
        const env::Interpreter other =
            here.size == Shortfall().size ? environment.interpreter : choose_python(quiet, needs, true);
        const std::string series = other.target.markers().python_version;
        if (series != own.markers().python_version && shortfall_on(other).size < here.size) {
            const std::string text = fmt::format("{} needs another Python than {}: {}", application_.name,
                                                 own.markers().python_version, here.text);
            return SetupReport{
                .environment = environment, .moves_to = series, .findings = {{"wrong-python", Fixable, text}}};
        }
    } catch (const base::Error& error) {
        base::throw_if_interrupted();
        context.reporter().detail("no other Python will do: " + error.message());
    }
    return std::nullopt;
}

Needs Setup::needs_in(const Context& context, const env::Environment& environment, bool exists) const {
    Needs needs = Needs::read(context, application_, environment, settings_);
    if (application_.repository ? exists || environment.interpreter.base_executable.is_absolute()
                                : exists && options_.verify != VerifyMode::Off) {
        needs.add_imports(context, application_, environment);
        if (!exists && !is_here(context, environment.interpreter)) {
            std::erase_if(needs.findings, [](const DoctorFinding& it) { return it.kind == "import"; });
        }
    } else if (application_.repository && application_.entry) {
        context.reporter().warning("its imports can be read only once Python is here, and may add to the download");
        // It is most of the download.
        if (application_.repository->mentioned_modules().contains("torch")) {
            needs.optional.emplace_back(spec::UserRequirement{.name = env::torch_name()});
        }
    }
    return needs;
}

Examination Setup::examine(const env::Environment& environment, bool may_search) const {
    ChangeOptions options = options_;
    options.repair = options.repair && may_search && !application_.project;
    Request settings = settings_;
    settings.goal.uses = needs_.uses;
    return ops::examine(
        context_, environment, settings, options,
        {.kept_edits = application_.project ? Exemptions::KeptEdits::All : Exemptions::KeptEdits::UnlessAtFault,
         .not_from_edits = failures_.edits,
         .searched_in_vain = failures_.imports,
         .trusts_records = true});
}

std::vector<DoctorFinding> Setup::worth_telling(const Examination& examination,
                                                const env::Environment& environment) const {
    const env::Installed installed = env::Installed::scan(environment);
    const env::Names named = needs_.packages(installed);
    std::vector<DoctorFinding> findings = examination.findings;
    std::erase_if(findings, [&](const DoctorFinding& it) {
        // Such as one that wants a sound library. If anything loads it, that fails too, and is told.
        const auto name = spec::PackageName::parse(it.subject);
        const bool is_unused = name && !named.empty() && !named.contains(*name) && !needs_.is_user(it.subject);
        if (is_of_one_packages_gpu_use(it)) {
            return false;
        }
        return it.severity == Advice ? it.kind != "wrong-backend" && it.kind != "missing-files"
                                     : it.severity == Manual && is_unused;
    });
    for (DoctorFinding& it : findings) {
        it.severity = it.severity == Manual && is_of_one_packages_gpu_use(it) ? Advice : it.severity;
    }
    return findings;
}

bool Setup::spare_edits(const env::Environment& environment) {
    Remarks unheard(context_.reporter());
    const Context quiet = context_.reporting_to(unheard);
    LockedEnvironment place(quiet, environment, options_);
    const env::Names spared = blameless_edits(place, SetupGoal::of(place, needs_, examination_).request, examination_);
    for (const spec::PackageName& name : spared) {
        failures_.edits.push_back(examination_.suspect_edits.at(name));
        context_.reporter().note(fmt::format("your edits to {} stay, as they are not why it fails to import", name));
    }
    return !spared.empty();
}

std::pair<SyncOptions, Request> Setup::for_project(const env::Environment& environment, const Needs& needs) const {
    const Workspace& workspace = *application_.project;
    const ProjectParts last = LastSync::from_json(env::State::load(environment).project).parts;
    SyncOptions options{.parts = with_installed_extras(last, workspace, environment),
                        .adapts = application_.repository.has_value()};
    Request request = settings_;
    request.goal.uses = needs.uses;
    const auto own = std::ranges::find(workspace.projects, workspace.current, &Project::folder);
    const auto stated = own != workspace.projects.end() ? own->file.static_dependencies() : std::nullopt;
    std::vector<spec::PackageName> wanted;
    for (const Demand& line : needs.optional) {
        wanted.push_back(*line.name);
        if (!stated || std::ranges::count(stated->requirements, *line.name, &spec::Requirement::name) == 0 ||
            !line.specifier.empty()) {
            request.goal.requirements.push_back(line);
        }
    }
    // An extra that lists a package of the module's name is the repository's own word for it.
    for (const env::Use& it : needs.absent) {
        if (const auto name = spec::PackageName::parse(it.module.substr(0, it.module.find('.')))) {
            wanted.push_back(*name);
        }
    }
    if (stated) {
        const bool has_gpu =
            hardware_for(context_, settings_.goal.gpu, environment.interpreter.target.platform().os).runtime !=
            catalogue::Runtime::Cpu;
        options.parts.extras = extras_with(*stated, wanted, options.parts.extras, has_gpu);
    }
    return {std::move(options), std::move(request)};
}

SetupReport Setup::sync(const Context& context, const env::Environment& environment,
                        const ChangeOptions& options) const {
    auto [parts, request] = for_project(environment, needs_);
    for (const Demand& it : examination_.cure.requirements) {
        if (it.reinstalls) {
            request.goal.reinstall.names.insert(*it.name);
        }
    }
    SyncResult result = sync_project(context, environment, *application_.project, parts, request, options);
    SetupReport report{.environment = environment, .changes = std::move(result.changes)};
    report.findings = left_out_in(report.changes, application_);
    if (!result.departures.empty() && !report.changes.empty()) {
        report.remarks = {fmt::format("the lock's torch cannot use this card, so {} will differ from the lock",
                                      base::counted(result.departures.size(), "package"))};
    }
    return report;
}

SetupReport Setup::install(const Context& context, const env::Environment& environment, bool dry_run) {
    ChangeOptions options = options_;
    options.dry_run = dry_run;
    if (application_.project) {
        return sync(context, environment, options);
    }
    LockedEnvironment place(context, environment, options);
    const SetupGoal wanted = SetupGoal::of(place, needs_, examination_);
    const Goal& goal = wanted.request.goal;
    SetupReport report{.environment = environment,
                       .changes = reach(place, wanted.request),
                       .changes_mask = goal.changes_mask,
                       .clears_debris = !place.installed.debris.empty()};
    report.findings = wanted.findings(report.changes.concessions, place);
    std::ranges::move(left_out_in(report.changes, application_), std::back_inserter(report.findings));
    std::ranges::transform(backend::after_concessions(goal, report.changes.concessions).broken,
                           std::back_inserter(report.searches), &spec::PackageName::to_string);
    failures_.releases = Failures::releases_in(report.changes, goal);
    return report;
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
    if (application_.project || needs_.optional.empty()) {
        return;
    }
    Remarks unheard(context_.reporter());
    const Context quiet = context_.reporting_to(unheard);
    try {
        install(quiet, plan_.environment, false);
    } catch (const base::Error& error) {
        // The application has all that it needs, so an environment that may not be written to is no fault.
        base::throw_if_interrupted();
        context_.reporter().detail("the requests are not recorded: " + error.message());
    }
}

SetupReport Setup::apply(bool reviews) {
    if (!plan_.moves_to.empty()) {
        const Switched moved = switch_python(context_, plan_.environment.root(), plan_.moves_to, settings_, options_);
        context_.reporter().note(fmt::format("the venv now has Python {}; what it was is in {}",
                                             moved.environment.interpreter.target.python(), base::to_text(moved.kept)));
        application_.pythons = {};
        Setup next(context_, application_, moved.environment, python_version_, settings_, options_, true);
        SetupReport done = next.apply(reviews);
        done.moves_to = plan_.moves_to;
        return done;
    }
    if (!plan_.submodules.empty()) {
        try {
            fetch_submodules(context_, application_.folder, "", plan_.submodules);
            context_.forget_failed_builds();
        } catch (const base::Error& error) {
            base::throw_if_interrupted();
            context_.reporter().warning(error.message());
        }
    }
    const env::Environment environment = plan_.is_new ? make_environment(context_, false) : plan_.environment;
    Remarks unheard(context_.reporter());
    if (plan_.is_new || !plan_.submodules.empty()) {
        needs_ = needs_in(context_.reporting_to(unheard), environment, true);
    }
    if (!application_.project && !examination_.suspect_edits.empty() && spare_edits(environment)) {
        examination_ = examine(environment, true);
        examination_.suspect_edits.clear();
    }
    SetupReport done = install(context_, environment, false);
    done.is_new = plan_.is_new;
    std::erase_if(done.findings, [](const DoctorFinding& it) { return it.severity == Fixable; });
    if (reviews) {
        review(done);
    }
    return done;
}

void Setup::review(SetupReport& done) {
    const env::Environment& environment = done.environment;
    Remarks unheard(context_.reporter());
    needs_ = needs_in(context_.reporting_to(unheard), environment, true);
    Examination after = examine(environment, false);
    application_.project ? leave_to_doctor(after.findings) : after.give_up();
    for (DoctorFinding& it : after.findings) {
        if (context_.has_met_outage() && it.kind == "import" && it.severity == Manual) {
            it.remedy = "not all versions could be tried, so run setup again when the index answers";
        }
    }
    std::ranges::copy(worth_telling(after, environment), std::inserter(done.findings, done.findings.begin()));
    add_absent_modules(done);
    done.tried = plan_.tried;
    if (options_.repair && options_.verify != VerifyMode::Off && !context_.has_met_outage()) {
        failures_.imports.clear();
        for (const DoctorFinding& it : after.findings) {
            if (it.kind == "import" || it.kind == "no-kernels") {
                failures_.imports.push_back(it.text);
            }
        }
        base::try_on_disk([&] {
            LockedEnvironment place(context_, environment, options_);
            place.state.failures = failures_.to_json();
            place.state.save(environment);
        });
    }
}

} // namespace rwheel::ops
