#include "env/venv/venv.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::env {
namespace {

using base::Path;

/// A copy that is the same stays, since it may be running.
void place(const Path& from, const Path& to) {
    const std::string content = base::read_file(from);
    if (base::read_file_if_present(to) != content) {
        base::write_file(to, content);
    }
}

/// CPython's small program that reads pyvenv.cfg and starts the real interpreter. `w` asks for the windowless one.
std::optional<Path> redirector_of(const Interpreter& interpreter, std::string_view w) {
    const Path folder = interpreter.stdlib / "venv" / "scripts" / "nt";
    // A free-threaded Python is `python3.13t.exe`.
    const bool free_threaded = base::to_text(interpreter.base_executable).ends_with("t.exe");
    const std::string name = fmt::format("venv{}launcher{}.exe", w, free_threaded ? "t" : "");
    for (const Path& candidate :
         {folder / name, folder / fmt::format("python{}.exe", w), interpreter.base_executable.parent_path() / name}) {
        if (base::is_file(candidate)) {
            return candidate;
        }
    }
    return std::nullopt;
}

/// An embedded Python has no redirector. Copied without its `._pth` file, it heeds pyvenv.cfg like any other.
void copy_runtime(const Interpreter& interpreter) {
    const Path home = interpreter.base_executable.parent_path();
    for (const base::DirectoryEntry& entry : base::list_directory(home)) {
        const std::string name = base::to_lower(entry.name);
        if (entry.kind == base::FileKind::File &&
            (name.ends_with(".dll") || name.ends_with(".pyd") ||
             (name.starts_with("python") && name.ends_with(".zip")) || name == "pythonw.exe")) {
            place(home / base::to_path(entry.name), interpreter.scheme.scripts / base::to_path(entry.name));
        }
    }
}

} // namespace

void place_venv_executables(const Interpreter& interpreter) {
    if (const auto windowless = redirector_of(interpreter, "w")) {
        place(*windowless, interpreter.scheme.scripts / "pythonw.exe");
    }
    const auto redirector = redirector_of(interpreter, "");
    if (!redirector) {
        copy_runtime(interpreter);
    }
    place(redirector.value_or(interpreter.base_executable), interpreter.executable);
}

} // namespace rwheel::env
