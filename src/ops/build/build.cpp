#include "ops/build/build.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/transaction/environment_lock.h"
#include "env/venv/venv.h"
#include "env/verify/check_plan.h"
#include "ops/build/build_failure.h"
#include "ops/build/build_request.h"
#include "ops/install/install.h"

#include <algorithm>

namespace rwheel::ops {

extern const std::string_view build_hooks_script;

namespace {

using base::Json;

/// A key that is given twice has a list of values.
Json settings_object(const std::vector<std::string>& settings) {
    Json object;
    for (const std::string& setting : settings) {
        const auto parts = base::split_once(setting, '=');
        if (!parts) {
            throw base::bad_input(fmt::format("the config setting `{}` is not of the form KEY=VALUE", setting));
        }
        const Json earlier = object[parts->first];
        Json::Array values = earlier.is_null() || !earlier.items().empty() ? earlier.items() : Json::Array(1, earlier);
        values.emplace_back(parts->second);
        object.set(parts->first, values.size() == 1 ? values.front() : Json(values));
    }
    return object;
}

/// Keeps a build that needs its own result, however indirectly, from going on for ever.
class CycleGuard {
public:
    explicit CycleGuard(const std::string& title) {
        if (std::ranges::count(open, title) > 0) {
            throw base::bad_input(
                fmt::format("{} is needed to build itself: {} -> {}", title, base::join(open, " -> "), title),
                "pin one of these to a version that has a wheel, with --build-constraint");
        }
        open.push_back(title);
    }
    CycleGuard(const CycleGuard&) = delete;
    ~CycleGuard() { open.pop_back(); }

private:
    static inline thread_local std::vector<std::string> open;
};

} // namespace

Build::Build(const BuildSetting& setting, BuildJob job)
    : setting_(setting), job_(std::move(job)), scratch_(setting.context.cache().temp_directory("build")) {
    base::write_file(scratch_.path() / "hooks.py", build_hooks_script);
    for (const std::string& entry : job_.system.backend_path) {
        if (!base::is_within(base::absolute_path(job_.folder / base::to_path(entry)), job_.folder)) {
            throw base::bad_input(fmt::format("{}: the backend-path `{}` is outside the project", job_.title, entry));
        }
    }
    if (setting_.request.build.isolated) {
        isolate();
    } else {
        uses_torch_ = true;
    }
}

void Build::isolate() {
    setting_.context.reporter().activity("Preparing to build " + job_.title);
    venv_ = env::create_venv(setting_.interpreter, scratch_.path() / "venv", {});
    provide(job_.system.requirements);
    try {
        provide(call("get_requires_for_build_", std::nullopt).texts());
    } catch (const base::Error& error) {
        if (!base::contains(error.message(), "No module named 'pkg_resources'")) {
            throw;
        }
        // Many an old setup.py imports it, and setuptools 82 has dropped it.
        provide({"setuptools<81"});
        provide(call("get_requires_for_build_", std::nullopt).texts());
    }
}

void Build::provide(const std::vector<std::string>& requirements) {
    if (requirements.empty()) {
        return;
    }
    const CycleGuard guard(job_.title);
    std::ranges::copy(requirements, std::back_inserter(provided_));
    try {
        base::Reporter silent;
        const Changes changes = install(setting_.context.reporting_to(silent), *venv_,
                                        build_request(setting_.request, setting_.torch, provided_, job_.folder),
                                        {.verify = VerifyMode::Off});
        uses_torch_ = uses_torch_ || std::ranges::any_of(changes.install, [](const Addition& added) {
                          return env::torch_name().is(added.release.name);
                      });
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted) {
            throw;
        }
        // A plain error, so that no caller takes it for a conflict among the user's own requirements.
        throw base::Error(error.kind(),
                          fmt::format("cannot set up the build of {}, which needs {}: {}", job_.title,
                                      base::join(provided_, ", "), error.message()),
                          error.hint());
    }
}

Json Build::call(const std::string& stem, const std::optional<base::Path>& output) {
    const env::Interpreter& python = venv_ ? venv_->interpreter : setting_.interpreter;
    const base::Path answer = scratch_.path() / "answer.json";
    base::remove_file(answer);
    Json::Array arguments;
    if (output) {
        base::create_directories(*output);
        arguments.emplace_back(base::to_text(*output));
    }
    arguments.push_back(settings_object(job_.config_settings));
    if (prepared_) {
        arguments.emplace_back(base::to_text(*prepared_));
    }
    const Json request = Json::Object{{"backend", job_.system.backend},
                                      {"backend_path", Json::array_of(job_.system.backend_path)},
                                      {"hook", stem + (job_.editable ? "editable" : "wheel")},
                                      {"arguments", arguments},
                                      {"answer", base::to_text(answer)}};

    base::Command command{.program = python.executable,
                          .arguments = {base::to_text(scratch_.path() / "hooks.py")},
                          .working_directory = job_.folder,
                          .input = request.dump(),
                          .merge_output = true};
    command.variables["PATH"] =
        base::to_text(python.scheme.scripts) + base::path_list_separator() + base::variable("PATH").value_or("");
    command.variables["PYTHONIOENCODING"] = "utf-8:backslashreplace";
    command.variables["PYTHONUNBUFFERED"] = "1";
    env::EnvironmentLock::mark_nested(command, setting_.interpreter.scheme.data);
    if (venv_) {
        command.variables["VIRTUAL_ENV"] = base::to_text(venv_->root());
        command.variables["PYTHONPATH"] = std::nullopt;
    }
    const base::Outcome outcome = base::run(command);
    setting_.context.reporter().detail(base::printable(outcome.output));
    const auto text = base::read_file_if_present(answer);
    if (!outcome.succeeded() || !text) {
        throw build_failure(job_.title, outcome, venv_.has_value());
    }
    return *Json::parse(*text);
}

std::optional<std::string> Build::metadata() {
    setting_.context.reporter().activity("Reading the metadata of " + job_.title);
    const base::Path output = scratch_.path() / "metadata";
    const Json folder = call("prepare_metadata_for_build_", output);
    if (folder.is_null()) {
        return std::nullopt;
    }
    prepared_ = output / base::to_path(folder.text());
    return base::read_file(*prepared_ / "METADATA");
}

base::Path Build::wheel() {
    setting_.context.reporter().activity("Building " + job_.title);
    const base::Path output = scratch_.path() / "wheel";
    const Json name = call("build_", output);
    if (name.is_null()) {
        throw base::bad_input(fmt::format("the build backend of {}, {}, cannot make {}", job_.title,
                                          job_.system.backend, job_.editable ? "an editable install" : "a wheel"),
                              job_.editable ? "install it without -e" : "");
    }
    return output / base::to_path(name.text()).filename();
}

} // namespace rwheel::ops
