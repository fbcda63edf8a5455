#include "env/environment.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/ini.h"

#include <algorithm>

namespace rwheel::env {

Environment Environment::of(Interpreter interpreter) {
    const Kind kind = interpreter.venv ? Kind::Venv : Kind::System;
    Scheme scheme = interpreter.scheme;
    return {kind, std::move(interpreter), std::move(scheme)};
}

Environment Environment::user(Interpreter interpreter) {
    if (interpreter.site_folders.empty()) {
        throw base::bad_input("--user packages would not be seen from this venv", "leave out --user");
    }
    Scheme scheme = interpreter.user_scheme;
    return {Kind::User, std::move(interpreter), std::move(scheme)};
}

Environment Environment::in_folder(Interpreter interpreter, const base::Path& folder) {
    const base::Path root = base::absolute_path(folder);
    return {Kind::Target, std::move(interpreter), {root, root, root / "bin", root, root / "include" / "python"}};
}

std::string Environment::relative(const base::Path& path) const {
    return base::to_portable_text(path.lexically_relative(root()));
}

void Environment::require_unmanaged() const {
    const base::Path notice = interpreter.stdlib / "EXTERNALLY-MANAGED";
    if (interpreter.venv || kind == Kind::Target || !base::is_file(notice)) {
        return;
    }
    const auto ini = spec::Ini::parse(base::read_text_file(notice));
    const auto words = ini ? ini->find("externally-managed", "Error") : std::nullopt;
    throw base::bad_input(fmt::format("the Python at `{}` is externally managed{}",
                                      base::to_text(interpreter.executable), words ? ":\n" + *words : ""),
                          "make a venv with `rwheel venv`, or pass --break-system-packages to take the risk");
}

void Environment::require_site_enabled() const {
    if (kind != Kind::System || !interpreter.is_windows()) {
        return;
    }
    const auto enables = [](std::string_view line) {
        return base::trim(line) == "import site" || (!line.starts_with('#') && base::contains(line, "site-packages"));
    };
    const base::Path folder = interpreter.executable.parent_path();
    for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
        const base::Path file = folder / base::to_path(entry.name);
        if (entry.name.ends_with("._pth") &&
            std::ranges::none_of(base::split_lines(base::read_text_file(file)), enables)) {
            throw base::bad_input(fmt::format("`{}` keeps this Python from seeing any package", base::to_text(file)),
                                  "add the line `import site` to that file, or remove the `#` before it");
        }
    }
}

} // namespace rwheel::env
