#include "env/verify/check_runner.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "env/packages/idle_compiler.h"
#include "env/packages/sites.h"
#include "env/transaction/environment_lock.h"
#include "env/verify/batches.h"
#include "env/verify/check_home.h"
#include "env/verify/check_watch.h"
#include "env/verify/numba_modules.h"
#include "env/verify/write_guard.h"

#include <algorithm>
#include <array>
#include <span>
#include <thread>

namespace rwheel::env {

extern const std::string_view check_script;
extern const std::string_view check_failure_script;
extern const std::string_view check_files_script;
extern const std::string_view check_forks_script;
extern const std::string_view check_reliance_script;
extern const std::string_view check_standard_script;
extern const std::string_view gpu_check_script;
extern const std::string_view import_graph_script;

namespace {

using base::Json;
using Status = CheckResult::Status;

constexpr unsigned most_processes = 8;
/// Each takes a third of a gigabyte.
constexpr unsigned most_numba_processes = 3;
/// Of each process. One may add half a gigabyte to what it shares.
constexpr unsigned most_forks = 3;

Json check_to_json(const Check& check) {
    constexpr std::array kinds{"import", "devices", "kernels", "convolution", "attention", "batch-norm"};
    return Json::Object{
        {"kind", kinds.at(static_cast<std::size_t>(check.kind))},
        {"distribution", check.stands_for.empty() ? check.distribution.to_string() : ""},
        {"modules", Json::array_of(check.modules)},
        {"statements", Json::array_of(check.statements)},
        {"script_modules", Json::array_of(check.script_modules)},
        {"lacks_extra", check.lacks_extra},
        {"expected_modules", Json::array_of(check.expected_modules)},
        {"uses", Json::array_of(check.uses, [](const Use& it) { return Json::Array{it.module, it.name}; })},
        {"name", check.name},
        {"device", check.device},
        {"targets", Json::array_of(check.targets)},
        {"targets_are_present", check.targets_are_present}};
}

} // namespace

CheckResult result_from(const Json& json) {
    const std::string& status = json["status"].text();
    std::vector<Clues> clues;
    for (const Json& each : json["clues"].items()) {
        clues.push_back({each["frames"].texts(), each["missing"].text(), each["holder"].text(), each["module"].text(),
                         each["named"].texts()});
    }
    std::map<std::string, std::vector<std::string>> probers;
    for (const auto& [word, modules] : json["probers"].members()) {
        probers[word] = modules.texts();
    }
    return {status == "passed"    ? Status::Passed
            : status == "skipped" ? Status::Skipped
                                  : Status::Raised,
            json["errors"].texts(),
            std::move(clues),
            json["absent"].text(),
            json["absent_is_stdlib"].boolean(),
            json["traceback"].text(),
            json["computing"].boolean(),
            json["other_target"].text(),
            json["in_script"].boolean(),
            json["trace"].texts(),
            json["loaded"].texts(),
            json["preloaded"].texts(),
            std::move(probers),
            json["devices"].texts(),
            static_cast<std::size_t>(json["use"].integer())};
}

namespace {

/// The result of the check during which the process ended.
CheckResult result_of_ending(const base::Outcome& outcome, const CheckWatch& watch) {
    constexpr std::size_t tail_size = 4000;
    const std::string_view output = outcome.output;
    CheckResult result{.status = Status::Crashed,
                       .traceback = std::string(output.substr(output.size() - std::min(output.size(), tail_size)))};
    if (outcome.timed_out) {
        result.status = Status::TimedOut;
        result.errors = {watch.complaint()};
    } else if (!outcome.crash.empty()) {
        result.errors = {fmt::format("Python crashed with {}", outcome.crash)};
    } else {
        result.status = Status::Exited;
        result.errors = {fmt::format("it ended Python with exit status {}", outcome.exit_code)};
    }
    return result;
}

bool has_module(const base::Path& folder, const std::string& module) {
    const base::Path package = folder / base::to_path(module);
    const auto is_source = [](const base::DirectoryEntry& entry) { return entry.name.ends_with(".py"); };
    return base::is_file(folder / base::to_path(module + ".py")) ||
           (base::is_directory(package) && std::ranges::any_of(base::list_directory(package), is_source));
}

/// Isolated mode finds only a part of what the interpreter sees. The environment's own folder leads, since it is the
/// packages there that are in question.
std::vector<base::Path> sites_for_checks(const Environment& environment) {
    std::vector<base::Path> folders{environment.scheme.purelib};
    for (const Site& site : list_sites(environment)) {
        if (!site.records.empty()) {
            base::add_once(folders, site.folder);
        }
    }
    return folders;
}

/// Python passes over bytecode that it cannot write, and may leave it cut short; and a result may not have fitted.
void require_room(const base::Path& scratch, const base::Outcome& outcome,
                  const std::map<std::size_t, CheckResult>& results) {
    constexpr std::uint64_t least_room = 64 << 10;
    base::require_space(scratch, least_room, "checking imports");
    const auto tells_of_full_disk = [](const std::string& text) {
        return base::contains(text, "[Errno 28] No space left") || base::contains(text, "] Disk quota exceeded");
    };
    const auto has_met_it = [&](const auto& it) { return std::ranges::any_of(it.second.errors, tells_of_full_disk); };
    if (std::ranges::any_of(results, has_met_it) || (!outcome.succeeded() && tells_of_full_disk(outcome.output))) {
        throw base::disk_error("a disk filled up while imports were being checked",
                               "free some space for the environment and the temporary folder, and try again");
    }
}

/// What came of one process.
struct ProcessRun {
    /// By the numbers of the checks. One that it could not answer for has none.
    std::map<std::size_t, CheckResult> results;
    /// The check during which it ended early, if it did.
    std::optional<std::size_t> last;
};

/// What a check had to do with changes to the environment. A witness ended after one had begun.
enum class Part { None, Witness, Writer };

class Runner {
public:
    Runner(const std::vector<Check>& checks, const Environment& environment, const CheckSettings& settings,
           Batch in_turn)
        : checks_(checks), in_turn_(std::move(in_turn)), environment_(environment), settings_(settings),
          folder_(settings.scratch, "rwheel-check-"), sites_(sites_for_checks(environment)),
          guard_(environment, folder_.path(), settings.reporter), progress_(checks, settings.reporter),
          parts_(checks.size()) {
        for (const auto& [name, text] : {std::pair("check.py", check_script),
                                         {"check_failure.py", check_failure_script},
                                         {"check_files.py", check_files_script},
                                         {"check_forks.py", check_forks_script},
                                         {"check_reliance.py", check_reliance_script},
                                         {"check_standard.py", check_standard_script},
                                         {"gpu_check.py", gpu_check_script},
                                         {"import_graph.py", import_graph_script}}) {
            base::write_file(folder_.path() / name, text);
        }
    }

    [[nodiscard]] const WriteGuard& guard() const { return guard_; }

    /// Takes back what the checks changed in the environment, and the results that may owe something to it. Returns the
    /// batches of those among them that changed nothing themselves.
    std::vector<Batch> run_batches(std::vector<Batch> batches, std::vector<std::optional<CheckResult>>& results,
                                   bool compiles_ahead = false) const {
        {
            // Its destructor ends it, before the guard looks.
            const std::jthread ahead([&](const std::stop_token& stop) {
                if (compiles_ahead) {
                    compile_ahead(stop);
                }
            });
            base::parallel_for(
                batches.size(), [&](std::size_t i) { run_batch(batches[i], results); }, most_processes + 1);
        }
        const bool was_disturbed = guard_.restore() && checks_.size() > 1;
        for (Batch& batch : batches) {
            std::erase_if(batch, [&](std::size_t i) {
                return !was_disturbed || !results[i] || parts_[i] == Part::None ||
                       checks_[i].kind != Check::Kind::Import;
            });
            for (const std::size_t i : batch) {
                results[i].reset();
            }
            std::erase_if(batch, [&](std::size_t i) { return parts_[i] == Part::Writer; });
        }
        return batches;
    }

    /// Those of the batch that need to be run alone get no result.
    void run_batch(Batch rest, std::vector<std::optional<CheckResult>>& results) const {
        while (!rest.empty()) {
            ProcessRun run = run_process(rest);
            for (auto& [check, result] : run.results) {
                results[check] = std::move(result);
            }
            if (!run.last) {
                return;
            }
            // On a GPU that hangs or cannot start, each further check would only do the same.
            const Check::Kind kind = checks_[*run.last].kind;
            const bool has_hung = results[*run.last] && results[*run.last]->status == Status::TimedOut;
            const bool gpu_is_lost = kind == Check::Kind::Devices || (kind != Check::Kind::Import && has_hung);
            for (const std::size_t i : rest) {
                if (gpu_is_lost && checks_[i].kind > kind) {
                    results[i] = CheckResult{Status::Skipped, {"an earlier check on the GPU failed"}};
                }
            }
            // Once the GPU's turn has come, all before it have had theirs.
            std::erase_if(rest, [&](std::size_t i) { return i == run.last || results[i] || checks_[i].kind < kind; });
        }
    }

    [[nodiscard]] CheckResult run_alone(std::size_t check, const base::Path& application = {}) const {
        return run_process({&check, 1}, application).results.at(check);
    }

    /// An application may not start here, away from its own folder and settings. So with its modules in reach, a check
    /// fails only for a name that is missing from something else, and is otherwise skipped.
    [[nodiscard]] CheckResult with_application(std::size_t check, CheckResult alone) const {
        const std::string module = alone.absent.substr(0, alone.absent.find('.'));
        const auto folder = std::ranges::find_if(settings_.application_folders, [&](const base::Path& it) {
            return !module.empty() && has_module(it, module);
        });
        if (folder == settings_.application_folders.end()) {
            return alone;
        }
        CheckResult result = run_alone(check, *folder);
        const auto is_installed = [&](const std::string& file) {
            return base::is_within(base::to_path(file), environment_.scheme.purelib);
        };
        const bool is_drift = std::ranges::any_of(result.clues, [&](const Clues& it) {
            return is_installed(it.holder) && !it.frames.empty() && is_installed(it.frames.back());
        });
        if (result.absent.starts_with(module)) {
            return alone;
        }
        return result.failed() && !is_drift ? CheckResult{Status::Skipped, {"it needs the application"}} : result;
    }

private:
    /// A package may compile for a minute as it loads, so idle processors start on its later modules.
    void compile_ahead(const std::stop_token& stop) const try {
        const std::vector<std::string> modules = modules_for_numba(checks_, environment_);
        const std::size_t count =
            std::min<std::size_t>({modules.size(), base::processor_count() - 1, most_numba_processes});
        base::parallel_for(count, [&](std::size_t first) {
            const base::TempDirectory scratch(folder_.path(), "run-");
            const CheckHome home(scratch.path());
            Json::Array share;
            for (std::size_t i = first; i < modules.size(); i += count) {
                share.emplace_back(modules[i]);
            }
            Json plan = plan_for({}, {}, home);
            plan.set("ahead", std::move(share));
            base::write_file(scratch.path() / "plan.json", plan.dump());
            base::Command command = command_for(scratch.path() / "plan.json", scratch.path() / "log", home, true);
            command.is_idle_work = true;
            command.may_go_on = [&](const base::ProcessorClock&) { return !stop.stop_requested(); };
            base::run(command);
        });
    } catch (const base::Error&) { // NOLINT(bugprone-empty-catch): the checks compile what is missing.
    }

    [[nodiscard]] ProcessRun run_process(std::span<const std::size_t> batch, const base::Path& application = {}) const {
        const base::TempDirectory scratch(folder_.path(), "run-");
        const base::Path plan = scratch.path() / "plan.json";
        const base::Path log = scratch.path() / "results.json";
        const CheckHome home(scratch.path());
        base::write_file(plan, plan_for(batch, application, home).dump());
        CheckWatch watch(checks_, batch, log, settings_.time_limit, progress_);
        base::Command command = command_for(plan, log, home, settings_.write_bytecode && application.empty());
        command.may_go_on = std::bind_front(&CheckWatch::may_go_on, &watch);
        const base::Outcome outcome = base::run(command);
        watch.read_log();

        ProcessRun run;
        for (const Json& json : watch.results()) {
            if (const auto number = static_cast<std::size_t>(json["number"].integer()); number < batch.size()) {
                run.results[batch[number]] = result_from(json);
                parts_[batch[number]] = json["wrote"].boolean()        ? Part::Writer
                                        : json["saw_writes"].boolean() ? Part::Witness
                                                                       : Part::None;
            }
        }
        if (watch.has_ended()) {
            home.hand_over_caches();
        } else {
            run.last = watch.check();
        }
        // A hang is too slow to repeat, unless the fork may be its cause.
        if (batch.size() == 1 || (outcome.timed_out && !watch.is_forked())) {
            run.results.try_emplace(watch.check(), result_of_ending(outcome, watch));
        }
        require_room(scratch.path(), outcome, run.results);
        for (auto& [check, result] : run.results) {
            home.explain(result);
        }
        return run;
    }

    [[nodiscard]] Json plan_for(std::span<const std::size_t> batch, const base::Path& application,
                                const CheckHome& home) const {
        return Json::Object{
            {"seconds", settings_.time_limit.count()},
            {"forks",
             !batch.empty() && base::has(in_turn_, batch.front()) ? 1U : std::min(base::processor_count(), most_forks)},
            {"site_folders", Json::array_of(sites_, base::to_text)},
            {"application_folders", application.empty() ? Json::Array{} : Json::Array{base::to_text(application)}},
            {"guard", guard_.plan()},
            {"scratch", home.plan()},
            {"checks", Json::array_of(batch, [&](std::size_t i) { return check_to_json(checks_[i]); })}};
    }

    [[nodiscard]] base::Command command_for(const base::Path& plan, const base::Path& log, const CheckHome& home,
                                            bool writes_bytecode) const {
        base::Command command{.program = environment_.interpreter.executable,
                              .arguments = {writes_bytecode ? "-I" : "-IB", base::to_text(folder_.path() / "check.py"),
                                            base::to_text(plan), base::to_text(log)},
                              .merge_output = true,
                              .ends_descendants = true};
        home.apply_to(command);
        // Each copy of OpenBLAS that loads would keep every other processor spinning for a tenth of a second.
        command.variables["OPENBLAS_THREAD_TIMEOUT"] = "4";
        for (const auto& [name, value] : settings_.variables) {
            command.variables[name] = value;
        }
        EnvironmentLock::mark_nested(command, environment_.root());
        return command;
    }

    const std::vector<Check>& checks_;
    Batch in_turn_;
    const Environment& environment_;
    const CheckSettings& settings_;
    base::TempDirectory folder_;
    std::vector<base::Path> sites_;
    WriteGuard guard_;
    mutable CheckProgress progress_;
    mutable std::vector<Part> parts_;
};

} // namespace

std::vector<CheckResult> run_checks(const std::vector<Check>& checks, const Environment& environment,
                                    const CheckSettings& settings) {
    if (checks.empty()) {
        return {};
    }
    const unsigned processes = std::min(base::processor_count(), most_processes);
    const Schedule schedule = schedule_of(checks, environment, processes);
    const std::vector<Batch>& batches = schedule.batches;
    const Runner runner(checks, environment, settings, schedule.in_turn);
    IdleCompiler compiler(environment.interpreter);
    if (const base::Path& site = environment.scheme.purelib; settings.write_bytecode) {
        compiler.plan([&] { compiler.add(site, sources_to_compile(checks, batches, environment), site); });
    }
    std::vector<std::optional<CheckResult>> found(checks.size());
    runner.run_batches(runner.run_batches(batches, found, settings.write_bytecode), found);
    Batch again;
    for (std::size_t i = 0; i < checks.size(); ++i) {
        if (!found[i]) {
            again.push_back(i);
        }
    }
    base::parallel_for(again.size(), [&](std::size_t i) { found[again[i]] = runner.run_alone(again[i]); }, processes);
    const bool was_disturbed = runner.guard().restore() && again.size() > 1;

    std::vector<CheckResult> results;
    for (std::size_t i = 0; i < checks.size(); ++i) {
        // One that ran at the same time may have changed its files.
        if (was_disturbed && base::has(again, i) && found[i]->status != Status::TimedOut) {
            found[i] = runner.run_alone(i);
            runner.guard().restore();
        }
        results.push_back(runner.with_application(i, std::move(*found[i])));
        runner.guard().restore();
    }
    return results;
}

} // namespace rwheel::env
