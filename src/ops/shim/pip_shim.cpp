#include "ops/shim/pip_shim.h"

#include "base/fs/files.h"
#include "base/product.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/launcher.h"
#include "ops/shim/record.h"

namespace rwheel::ops {

extern const std::string_view shim_script;

namespace {

using base::Path;

constexpr std::string_view module_name = "_rwheel_stand_in";
constexpr std::string_view start_up_line = "import _rwheel_stand_in; _rwheel_stand_in.intercept()\n";

struct Places {
    Path record;
    Path program;
    Path module;
    Path start_up;

    explicit Places(const env::Environment& environment)
        : record(environment.state_folder() / "stand-in.json"),
          program(environment.state_folder() / fmt::format("rwheel{}", program_suffix())),
          module(environment.scheme.purelib / fmt::format("{}.py", module_name)),
          start_up(environment.scheme.purelib / "rwheel-stand-in.pth") {}
};

std::vector<env::Script> pip_scripts(const env::Environment& environment) {
    const spec::Version& python = environment.interpreter.target.python();
    const env::ScriptMaker maker(environment);
    std::vector<env::Script> scripts;
    for (const std::string& suffix :
         {std::string(), std::to_string(python.release_at(0)), python.series().to_string()}) {
        scripts.push_back(maker.entry_point({"pip" + suffix, std::string(module_name), "pip"}));
    }
    return scripts;
}

void remove_bytecode(const Path& folder) {
    for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
        if (entry.name.starts_with(module_name)) {
            base::remove_file(folder / base::to_path(entry.name));
            base::remove_directory_if_empty(folder);
        }
    }
}

} // namespace

std::optional<base::Json> pip_shim_settings(const env::Environment& environment) {
    const auto record = read_shim_record(Places(environment).record);
    return record ? std::optional((*record)["settings"]) : std::nullopt;
}

void install_pip_shim(const env::Environment& environment, const base::Json& settings) {
    if (environment.kind == env::Environment::Kind::System) {
        environment.require_unmanaged();
    }
    const Places places(environment);
    // By a relative path, so that the environment may be moved.
    const Path program = places.program.lexically_relative(environment.scheme.purelib);
    place_this_program(places.program);
    base::write_file_atomically(places.module, base::replace_all(shim_script, "\"@PROGRAM@\"",
                                                                 base::Json(base::to_portable_text(program)).dump()));
    base::write_file_atomically(places.start_up, start_up_line);
    write_shim_record(places.record, base::Json::Object{{"rwheel", base::product_version()}, {"settings", settings}});
    restore_pip_scripts(environment);
}

void renew_pip_shim(const env::Environment& environment, base::Reporter& reporter) {
    const auto record = read_shim_record(Places(environment).record);
    if (!record) {
        return;
    }
    const auto copy = spec::Version::parse((*record)["rwheel"].text());
    if (copy && *copy >= *spec::Version::parse(base::product_version())) {
        return;
    }
    if (const auto failure = base::try_on_disk([&] { install_pip_shim(environment, (*record)["settings"]); })) {
        reporter.warning(
            fmt::format("pip here is still an older rwheel; run `rwheel shim install` again: {}", failure->message()));
    } else {
        reporter.note(fmt::format("pip here is now rwheel {}", base::product_version()));
    }
}

void restore_pip_scripts(const env::Environment& environment) {
    if (!base::exists(Places(environment).record)) {
        return;
    }
    for (const env::Script& script : pip_scripts(environment)) {
        if (const Path path = environment.scheme.scripts / base::to_path(script.filename); !base::exists(path)) {
            base::write_file(path, script.content, base::FileMode::Executable);
        }
    }
}

bool remove_pip_shim(const env::Environment& environment, base::Reporter& reporter) {
    const Places places(environment);
    const bool hooked = base::remove_file(places.start_up);
    const bool recorded = base::remove_file(places.record);
    base::remove_file(places.module);
    remove_bytecode(environment.scheme.purelib / "__pycache__");
    for (const env::Script& script : pip_scripts(environment)) {
        if (const Path path = environment.scheme.scripts / base::to_path(script.filename);
            base::read_file_if_present(path) == script.content) {
            base::remove_file(path);
        }
    }
    try {
        base::remove_file(places.program);
    } catch (const base::Error& error) {
        // Windows cannot delete the program that is running.
        reporter.warning(fmt::format("{}; nothing uses it any more, so delete it when you like", error.message()));
    }
    base::remove_directory_if_empty(environment.state_folder());
    return hooked || recorded;
}

base::Command real_pip(const Path& python, const std::vector<std::string>& arguments) {
    constexpr const char* script = R"(import importlib.util, runpy, sys
sys.path[:] = filter(None, sys.path)
if not importlib.util.find_spec("pip"):
    print("error: this command needs the real pip, which is not installed", file=sys.stderr)
    print("hint: run `pip install pip` first", file=sys.stderr)
    sys.exit(2)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
)";
    base::Command command{python, {"-c", script}};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    return command;
}

bool has_real_pip(const Path& python) {
    constexpr const char* script = R"(import importlib.util, sys
sys.path[:] = filter(None, sys.path)
sys.exit(not importlib.util.find_spec("pip"))
)";
    return base::try_run({python, {"-c", script}}).succeeded();
}

std::string pip_version(const env::Installed& installed) {
    const env::Distribution* pip = installed.find(*spec::PackageName::parse("pip"));
    return pip != nullptr ? pip->version().to_string() : "26.2";
}

std::string pip_version_text(const env::Environment& environment) {
    const env::Installed installed = env::Installed::scan(environment, env::Installed::Requirements::Skipped);
    const env::Distribution* pip = installed.find(spec::PackageName::parse("pip").value());
    const spec::Version& python = environment.interpreter.target.python();
    return fmt::format("pip {} from {} (python {})", pip_version(installed),
                       base::to_text((pip != nullptr ? pip->site() : environment.scheme.purelib) / "pip"),
                       python.series());
}

} // namespace rwheel::ops
