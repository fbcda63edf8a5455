#include "env/venv/venv.h"

#include "base/fs/files.h"
#include "base/product.h"
#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/launcher.h"
#include "env/transaction/environment_lock.h"
#include "env/venv/venv_config.h"
#include "env/venv/venv_contents.h"

#include <algorithm>

namespace rwheel::env {

extern const std::string_view activate_sh;
extern const std::string_view activate_fish;
extern const std::string_view activate_powershell;
extern const std::string_view activate_cmd;
extern const std::string_view deactivate_cmd;

namespace {

using base::Path;

bool is_vacant(const Path& folder) {
    const auto is_lock = [](const base::DirectoryEntry& it) { return it.name == EnvironmentLock::uv_lock_name; };
    return std::ranges::all_of(base::list_directory(folder), is_lock) || is_unfinished_venv(folder);
}

void make_room(const Environment& environment, VenvOptions::Existing existing) {
    const Path& folder = environment.root();
    if (VenvConfig::read(folder)) {
        if (existing == VenvOptions::Existing::Refuse) {
            throw base::bad_input(fmt::format("there is a venv at `{}` already", base::to_text(folder)),
                                  "pass --clear to remove its packages, or --allow-existing to keep them");
        }
        if (existing == VenvOptions::Existing::Clear) {
            clear_venv(environment);
        }
        return;
    }
    const std::string inside =
        fmt::format("give the venv a folder of its own, such as `{}`", base::to_text(folder / ".venv"));
    if (existing != VenvOptions::Existing::Keep) {
        throw base::bad_input(fmt::format("`{}` is not empty, and is not a venv", base::to_text(folder)),
                              inside +
                                  fmt::format(", or make it beside what is there: `rwheel venv --allow-existing {}`",
                                              base::to_text(folder)));
    }
    // Without a site folder this is no venv that has lost its configuration, so such scripts are the user's.
    if (const auto scripts = venv_scripts(environment); !scripts.empty() && venv_sites(folder).empty()) {
        throw base::bad_input(fmt::format("a venv here would replace `{}`", base::to_text(scripts.front())), inside);
    }
}

/// Shells expand a prompt each time that they show it, so nothing that they would act on may be in it.
std::string prompt_for(const Path& folder, const VenvOptions& options) {
    const Path name = folder.filename() == ".venv" ? folder.parent_path().filename() : folder.filename();
    std::string prompt = options.prompt.value_or(base::to_text(name));
    std::erase_if(prompt, [](char c) { return base::is_control(c) || base::contains("'\"`$\\%!&|<>^@", {&c, 1}); });
    // PowerShell ends a string at a typographic quote too.
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201a", "\u201b"}) {
        prompt = base::replace_all(prompt, quote, "_");
    }
    return prompt;
}

std::string configuration(const Interpreter& interpreter, const std::string& prompt, const VenvOptions& options) {
    const spec::MarkerEnvironment& markers = interpreter.target.markers();
    std::string text =
        fmt::format("home = {}\nimplementation = {}\nversion = {}\nrwheel = {}\n"
                    "include-system-site-packages = {}\n",
                    base::to_text(interpreter.base_executable.parent_path()), markers.platform_python_implementation,
                    markers.python_full_version, base::product_version(), options.system_site_packages);
    text += options.prompt ? fmt::format("prompt = {}\n", prompt) : "";
    text += options.relocatable ? "relocatable = true\n" : "";
    return text;
}

void write_activation_scripts(const Environment& environment, const std::string& prompt, const Path& folder) {
    const auto write = [&](const char* name, std::string_view pattern, std::string_view line_end) {
        std::string text = base::replace_all(pattern, "@PROMPT@", prompt);
        text = base::replace_all(text, "@SCRIPTS@", environment.relative(environment.scheme.scripts));
        text = base::replace_all(text, "@FOLDER@", shell_quoted(base::to_text(environment.root())));
        base::write_file(folder / name, base::replace_all(text, "\n", line_end));
    };
    write("activate", activate_sh, "\n");
    write("activate.fish", activate_fish, "\n");
    write("Activate.ps1", activate_powershell, "\n");
    if (environment.interpreter.is_windows()) {
        write("activate.bat", activate_cmd, "\r\n");
        write("deactivate.bat", deactivate_cmd, "\r\n");
    }
}

void write_scripts(const Environment& environment, const std::string& prompt, const Path& folder) {
    base::create_directories(environment.scheme.purelib);
    write_activation_scripts(environment, prompt, folder);
    Interpreter interpreter = environment.interpreter;
    interpreter.scheme.scripts = folder;
    interpreter.executable = folder / interpreter.executable.filename();
    // Last, because the interpreter is what makes others take the folder for a venv.
    place_venv_executables(interpreter);
}

/// The draft goes last, since it tells what the rest is.
void discard_unfinished(const Path& root) {
    for (const char* name : {VenvConfig::filename, ".gitignore", "lib64"}) {
        base::remove_file(root / name);
    }
    for (const char* name : {"lib", "Lib"}) {
        if (base::list_files_below(root / name).empty()) {
            base::remove_tree(root / name);
        }
    }
    base::remove_tree(root / draft_scripts_name);
}

} // namespace

Environment planned_venv(const Interpreter& interpreter, const Path& folder, const VenvOptions& options) {
    const Path root = base::absolute_path(folder);
    const Path python = root / interpreter.venv_scheme.scripts / (interpreter.is_windows() ? "python.exe" : "python");
    return Environment::of(interpreter.in_venv(root, python, options.system_site_packages));
}

Environment create_venv(const Interpreter& interpreter, const Path& folder, const VenvOptions& options) {
    Environment environment = planned_venv(interpreter, folder, options);
    const Path& root = environment.root();
    const std::string prompt = prompt_for(root, options);
    const std::string config = configuration(interpreter, prompt, options);
    if (!is_vacant(root)) {
        make_room(environment, options.existing);
        base::write_file_atomically(root / VenvConfig::filename, config);
        write_scripts(environment, prompt, environment.scheme.scripts);
        return environment;
    }
    const Path draft = root / draft_scripts_name;
    try {
        if (base::exists(draft)) {
            discard_unfinished(root);
        }
        base::create_directories(draft);
        base::write_file(root / VenvConfig::filename, config);
        base::write_file(root / ".gitignore", "*\n");
        write_scripts(environment, prompt, draft);
        base::rename(draft, environment.scheme.scripts);
    } catch (const base::Error&) {
        base::try_on_disk([&] { discard_unfinished(root); });
        throw;
    }
    return environment;
}

std::optional<Environment> create_venv_alone(const Interpreter& interpreter, const Path& folder,
                                             const VenvOptions& options, base::Reporter& reporter) {
    // Every change holds this lock too. A folder of the user's own must not get the file.
    const Path file = folder / EnvironmentLock::uv_lock_name;
    const bool was_there = base::exists(folder);
    std::optional<base::FileLock> lock;
    try {
        if (is_vacant(folder) || base::exists(file) || VenvConfig::read(folder)) {
            lock.emplace(base::FileLock::acquire(file, base::LockMode::Exclusive, [&] {
                reporter.note(fmt::format("waiting for another command to finish with `{}`", base::to_text(folder)));
            }));
        }
        if (options.existing == VenvOptions::Existing::Leave && VenvConfig::read(folder)) {
            return std::nullopt;
        }
        if (options.existing == VenvOptions::Existing::Clear && VenvConfig::read(folder)) {
            set_users_files_aside(planned_venv(interpreter, folder, options), reporter);
        }
        return create_venv(interpreter, folder, options);
    } catch (const base::Error&) {
        base::try_on_disk([&] {
            if (lock && is_vacant(folder)) {
                base::remove_file(file);
                lock.reset();
            }
            if (!was_there) {
                base::remove_directory_if_empty(folder);
            }
        });
        throw;
    }
}

} // namespace rwheel::env
