#include "ops/build/build.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/transaction/environment_lock.h"
#include "env/venv/venv.h"
#include "env/verify/check_plan.h"
#include "ops/build/borrowed_torch.h"
#include "ops/build/build_failure.h"
#include "ops/build/build_progress.h"
#include "ops/build/build_request.h"
#include "ops/build/toolchain.h"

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

bool names_torch(const std::string& requirement) {
    const auto parsed = spec::Requirement::parse_leniently(requirement);
    return parsed && parsed->name == env::torch_name();
}

bool setup_imports_torch(const base::Path& folder) {
    const std::string source = base::read_file_if_present(folder / "setup.py").value_or("");
    return env::imports_any(source, {"torch"}, env::ImportDepth::Anywhere);
}

bool has_gpu_sources(const base::Path& folder) {
    return std::ranges::any_of(base::list_files_below(folder), [](const std::string& path) {
        return (path.ends_with(".cu") || path.ends_with(".hip")) && !base::contains(path, "site-packages/");
    });
}

void ask_first(const spec::Places& places, index::Client& client, Request& request) {
    Options& wanted = request.options;
    wanted.extra_index_urls.insert(wanted.extra_index_urls.begin(), places.indexes.begin(), places.indexes.end());
    base::add_each_once(wanted.find_links, places.links);
    // Links only add to an index, where a higher version of the same name would win.
    for (const std::string& url : places.links) {
        const index::Location links = index::Location::flat(url).value();
        for (const spec::UserRequirement& line : request.goal.requirements) {
            if (client.page(links, *line.name).status != index::PageStatus::Absent) {
                request.goal.own_indexes.emplace(*line.name, links);
            }
        }
    }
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
    check_toolchain(job_.recipe, job_.title, setting_.context.reporter());
    // The torch that the same command installs is not in the environment yet.
    if (job_.recipe.isolated || (setting_.torch && !setting_.torch_is_installed())) {
        isolate();
    } else {
        uses_torch_ = true;
    }
}

void Build::isolate() {
    setting_.context.reporter().activity("Preparing to build " + job_.title);
    const Recipe& recipe = job_.recipe;
    venv_ = env::create_venv(setting_.interpreter, scratch_.path() / "venv", {});
    std::vector<std::string> requirements = recipe.isolated ? job_.system.requirements : std::vector<std::string>();
    base::add_each_once(requirements, recipe.extra_requirements);

    // One that only tries to import torch builds its kernels if it can, and so is of no use beside a torch otherwise.
    uses_torch_ = setup_imports_torch(job_.folder) || !recipe.isolated ||
                  (recipe.extension != nullptr && recipe.extension->tie >= catalogue::Extension::Tie::Toolkit);
    if ((uses_torch_ && setting_.torch) || (recipe.has_rocm_wheels && recipe.extension != nullptr)) {
        base::add_once(requirements, "torch");
    }
    provide(requirements);
    if (!recipe.isolated) {
        base::write_file(venv_->scheme.purelib / "environment.pth",
                         base::to_text(setting_.interpreter.scheme.purelib) + "\n");
        return;
    }
    provide(call("get_requires_for_build_", std::nullopt, "Preparing to build").texts());
}

bool Build::supply_module(const std::string& module) {
    // Many an old setup.py imports pkg_resources, which setuptools 82 has dropped.
    const std::string requirement = module == "pkg_resources" ? "setuptools<81" : module;
    const bool is_known = requirement != module || base::has(setting_.context.catalogue().builds.undeclared, module) ||
                          (!job_.recipe.isolated && module == "setuptools");
    if (!venv_ || !is_known || base::has(provided_, requirement)) {
        return false;
    }
    setting_.context.reporter().detail(fmt::format("{} imports {} without declaring it", job_.title, module));
    needed_torch_ = needed_torch_ || names_torch(requirement);
    provide({requirement});
    return true;
}

void Build::prepare_compilers() {
    const Recipe& recipe = job_.recipe;
    if (!venv_ || (!uses_torch_ && recipe.extension == nullptr)) {
        return;
    }
    if (recipe.has_rocm_wheels && !has_own_rocm(recipe.variables) && rocm_.empty() &&
        (recipe.extension != nullptr || has_gpu_sources(job_.folder))) {
        provide({"rocm[devel]"});
        rocm_ = set_up_rocm(venv_->interpreter.executable);
    }
    // Without it torch compiles one file at a time, which is slow and no fault.
    if (uses_torch_ && !base::find_program("ninja") && !base::has(provided_, "ninja")) {
        try {
            provide({"ninja"});
        } catch (const base::Error& error) {
            if (error.kind() == base::ErrorKind::Interrupted) {
                throw;
            }
            provided_.pop_back();
        }
    }
}

void Build::provide(const std::vector<std::string>& requirements) {
    if (requirements.empty()) {
        return;
    }
    const CycleGuard guard(job_.title);
    std::ranges::copy(requirements, std::back_inserter(provided_));
    try {
        if (!has_borrowed_torch_ && setting_.torch_is_installed() && std::ranges::any_of(requirements, names_torch)) {
            // It must come first, so the venv is filled anew.
            base::remove_tree(venv_->scheme.purelib);
            has_borrowed_torch_ = borrow_torch(env::Environment::of(setting_.interpreter), *venv_);
            base::create_directories(venv_->scheme.purelib);
        }
        base::Reporter silent;
        Request request = build_request(setting_.request, has_borrowed_torch_ ? std::nullopt : setting_.torch,
                                        provided_, job_.folder, has_borrowed_torch_);
        ask_first(job_.places, setting_.context.client(), request);
        const Changes changes = setting_.context.options().install(
            setting_.context.reporting_to(silent), *venv_, request,
            {.verify = VerifyMode::Off, .link_mode = env::LinkMode::HardLink, .gpu_mask = false});
        uses_torch_ =
            uses_torch_ || has_borrowed_torch_ || std::ranges::any_of(changes.install, [](const Addition& added) {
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

base::Command Build::command_for(const Json& request) const {
    const env::Interpreter& python = venv_ ? venv_->interpreter : setting_.interpreter;
    base::Command command{.program = python.executable,
                          .arguments = {base::to_text(scratch_.path() / "hooks.py")},
                          .working_directory = job_.folder,
                          .input = request.dump(),
                          .merge_output = true};
    const Variables variables = job_.recipe.all_variables(uses_torch_);
    command.variables.insert(variables.begin(), variables.end());
    const auto put_first = [&](const std::string& name, const std::string& value) {
        const std::string rest =
            (command.variables.contains(name) ? command.variables[name] : base::variable(name)).value_or("");
        command.variables[name] = rest.empty() ? value : value + base::path_list_separator() + rest;
    };
    for (const auto& [name, value] : rocm_) {
        put_first(name, value);
    }
    put_first("PATH", base::to_text(python.scheme.scripts));
    command.variables["PYTHONIOENCODING"] = "utf-8:backslashreplace";
    command.variables["PYTHONUNBUFFERED"] = "1";
    env::EnvironmentLock::mark_nested(command, setting_.interpreter.scheme.data);
    if (venv_) {
        command.variables["VIRTUAL_ENV"] = base::to_text(venv_->root());
        command.variables["PYTHONPATH"] = std::nullopt;
    }
    return command;
}

Json Build::call(const std::string& stem, const std::optional<base::Path>& output, const std::string& activity) {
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

    base::Reporter& reporter = setting_.context.reporter();
    while (true) {
        reporter.activity(fmt::format("{} {}", activity, job_.title));
        BuildProgress progress(fmt::format("{} {}", activity, job_.title), reporter);
        base::Command command = command_for(request);
        command.on_output = std::bind_front(&BuildProgress::show, &progress);
        const base::Outcome outcome = base::run(command);
        reporter.detail(base::printable(outcome.output));
        if (const auto text = base::read_file_if_present(answer); outcome.succeeded() && text) {
            return *Json::parse(*text);
        }
        if (!supply_module(missing_module_in(outcome.output))) {
            throw build_failure(job_.title, outcome, venv_.has_value());
        }
    }
}

std::optional<std::string> Build::metadata() {
    const base::Path output = scratch_.path() / "metadata";
    const Json folder = call("prepare_metadata_for_build_", output, "Reading the metadata of");
    if (folder.is_null()) {
        return std::nullopt;
    }
    prepared_ = output / base::to_path(folder.text());
    return base::read_file(*prepared_ / "METADATA");
}

base::Path Build::wheel() {
    prepare_compilers();
    const base::Path output = scratch_.path() / "wheel";
    const Json name = call("build_", output, "Building");
    if (name.is_null()) {
        throw base::bad_input(fmt::format("the build backend of {}, {}, cannot make {}", job_.title,
                                          job_.system.backend, job_.editable ? "an editable install" : "a wheel"),
                              job_.editable ? "install it without -e" : "");
    }
    return output / base::to_path(name.text()).filename();
}

} // namespace rwheel::ops
