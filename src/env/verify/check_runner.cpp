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
#include "env/verify/check_watch.h"

#include <algorithm>
#include <array>
#include <span>

namespace rwheel::env {

extern const std::string_view check_script;
extern const std::string_view gpu_check_script;
extern const std::string_view import_graph_script;

namespace {

using base::Json;
using Status = CheckResult::Status;

constexpr unsigned most_processes = 4;

Json check_to_json(const Check& check) {
    constexpr std::array kinds{"import", "devices", "kernels", "convolution", "attention", "batch-norm"};
    return Json::Object{
        {"kind", kinds.at(static_cast<std::size_t>(check.kind))},
        {"distribution", check.stands_for.empty() ? check.distribution.to_string() : ""},
        {"modules", Json::array_of(check.modules)},
        {"statements", Json::array_of(check.statements)},
        {"script_modules", Json::array_of(check.script_modules)},
        {"uses", Json::array_of(check.uses, [](const Use& it) { return Json::Array{it.module, it.name}; })},
        {"name", check.name},
        {"device", check.device},
        {"targets", Json::array_of(check.targets)},
        {"targets_are_present", check.targets_are_present}};
}

CheckResult result_from(const Json& json) {
    const std::string& status = json["status"].text();
    std::vector<Clues> clues;
    for (const Json& each : json["clues"].items()) {
        clues.push_back({each["frames"].texts(), each["missing"].text(), each["holder"].text(), each["module"].text(),
                         each["named"].texts()});
    }
    std::map<std::string, std::vector<std::string>> seekers;
    for (const auto& [word, modules] : json["seekers"].members()) {
        seekers[word] = modules.texts();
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
            json["preloaded"].texts(),
            std::move(seekers),
            json["devices"].texts(),
            static_cast<std::size_t>(json["use"].integer())};
}

/// The result of the check during which the process ended.
CheckResult result_from(const base::Outcome& outcome, const CheckWatch& watch) {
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

class Runner {
public:
    Runner(const std::vector<Check>& checks, const Environment& environment, const CheckSettings& settings)
        : checks_(checks), environment_(environment), settings_(settings), folder_(settings.scratch, "rwheel-check-"),
          sites_(sites_for_checks(environment)), progress_(checks, settings.reporter) {
        base::write_file(folder_.path() / "import_graph.py", import_graph_script);
        base::write_file(folder_.path() / "gpu_check.py", gpu_check_script);
        base::write_file(script(), check_script);
    }

    /// The results of as many as ran: all of them, unless one ended the process.
    [[nodiscard]] std::vector<CheckResult> run_process(std::span<const std::size_t> batch,
                                                       const base::Path& application = {}) const {
        const base::TempDirectory scratch(folder_.path(), "run-");
        const base::Path plan = scratch.path() / "plan.json";
        const base::Path log = scratch.path() / "results.json";
        base::write_file(plan, plan_for(batch, application).dump());
        CheckWatch watch(checks_, batch, log, settings_.time_limit, progress_);
        base::Command command = command_for(plan, log, settings_.write_bytecode && application.empty());
        command.may_go_on = std::bind_front(&CheckWatch::may_go_on, &watch);
        const base::Outcome outcome = base::run(command);

        std::vector<CheckResult> results;
        const std::string lines = base::read_file_if_present(log).value_or("");
        for (const std::string_view line : base::split_lines(lines)) {
            if (const auto json = Json::parse(line); json && results.size() < batch.size()) {
                results.push_back(result_from(*json));
            }
        }
        if (results.size() < batch.size()) {
            results.push_back(result_from(outcome, watch));
        }
        return results;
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
        CheckResult result = run_process({&check, 1}, *folder).front();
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
    [[nodiscard]] base::Path script() const { return folder_.path() / "check.py"; }

    [[nodiscard]] Json plan_for(std::span<const std::size_t> batch, const base::Path& application) const {
        return Json::Object{
            {"seconds", settings_.time_limit.count()},
            {"site_folders", Json::array_of(sites_, base::to_text)},
            {"application_folders", application.empty() ? Json::Array{} : Json::Array{base::to_text(application)}},
            {"checks", Json::array_of(batch, [&](std::size_t i) { return check_to_json(checks_[i]); })}};
    }

    [[nodiscard]] base::Command command_for(const base::Path& plan, const base::Path& log, bool writes_bytecode) const {
        base::Command command{
            .program = environment_.interpreter.executable,
            .arguments = {writes_bytecode ? "-I" : "-IB", base::to_text(script()), base::to_text(plan),
                          base::to_text(log)},
            // A package that runs pip or uv as it is imported must not change the environment behind our back.
            .variables = {{"PIP_NO_INDEX", "1"},
                          {"PIP_DRY_RUN", "1"},
                          {"PIP_NO_INPUT", "1"},
                          {"UV_OFFLINE", "1"},
                          {"UV_NO_CACHE", "1"}},
            .working_directory = plan.parent_path(),
            .merge_output = true,
            .ends_descendants = true};
        command.variables.insert(settings_.variables.begin(), settings_.variables.end());
        EnvironmentLock::mark_nested(command, environment_.root());
        return command;
    }

    const std::vector<Check>& checks_;
    const Environment& environment_;
    const CheckSettings& settings_;
    base::TempDirectory folder_;
    std::vector<base::Path> sites_;
    mutable CheckProgress progress_;
};

} // namespace

std::vector<CheckResult> run_checks(const std::vector<Check>& checks, const Environment& environment,
                                    const CheckSettings& settings) {
    if (checks.empty()) {
        return {};
    }
    const Runner runner(checks, environment, settings);
    const unsigned processes = std::min(base::processor_count(), most_processes);
    const std::vector<Batch> batches = batches_of(checks, environment, processes);
    IdleCompiler compiler(environment.interpreter);
    if (const base::Path& site = environment.scheme.purelib; settings.write_bytecode) {
        compiler.plan([&] { compiler.add(site, sources_to_compile(checks, batches, environment), site); });
    }
    std::vector<CheckResult> results(checks.size());
    std::vector<Batch> doubtful(batches.size());
    const auto run_batch = [&](std::size_t number) {
        for (std::span<const std::size_t> rest = batches[number]; !rest.empty();) {
            std::vector<CheckResult> ran = runner.run_process(rest);
            for (std::size_t i = 0; i < ran.size(); ++i) {
                if (rest.size() > 1 && ran[i].failed() && ran[i].status != Status::TimedOut) {
                    doubtful[number].push_back(rest[i]);
                }
                results[rest[i]] = std::move(ran[i]);
            }
            const std::size_t last = rest[ran.size() - 1];
            rest = rest.subspan(ran.size());
            // On a GPU that hangs or cannot start, each further check would only do the same.
            if (checks[last].kind == Check::Kind::Devices ||
                (checks[last].kind != Check::Kind::Import && results[last].status == Status::TimedOut)) {
                for (const std::size_t i : std::exchange(rest, {})) {
                    results[i] = {Status::Skipped, {"an earlier check on the GPU failed"}};
                }
            }
        }
    };
    base::parallel_for(batches.size(), run_batch, most_processes);

    Batch again;
    for (const Batch& some : doubtful) {
        again.insert(again.end(), some.begin(), some.end());
    }
    base::parallel_for(
        again.size(), [&](std::size_t i) { results[again[i]] = runner.run_process({&again[i], 1}).front(); },
        processes);
    for (std::size_t i = 0; i < results.size(); ++i) {
        results[i] = runner.with_application(i, std::move(results[i]));
    }
    return results;
}

} // namespace rwheel::env
