#include "env/venv/venv.h"

#include "base/fs/files.h"

namespace rwheel::env {

void place_venv_executables(const Interpreter& interpreter) {
    const auto link = [](const base::Path& target, const base::Path& path) {
        base::remove_file(path);
        base::create_symlink(target, path);
    };
    // Fedora's Pythons look for compiled packages there.
    if (const base::Path lib64 = interpreter.scheme.data / "lib64"; !base::entry_info(lib64)) {
        link("lib", lib64);
    }
    link("python", interpreter.scheme.scripts / "python3");
    link("python", interpreter.scheme.scripts / ("python" + interpreter.target.markers().python_version));
    link(interpreter.base_executable, interpreter.executable);
}

} // namespace rwheel::env
