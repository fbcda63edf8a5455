#include "env/environment.h"

#include "base/fs/files.h"
#include "base/lists.h"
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
    if (interpreter.site_folders.empty() &&
        !base::has(interpreter.startup.told_path, interpreter.user_scheme.purelib)) {
        throw base::bad_input("--user packages would not be seen from this venv", "leave out --user");
    }
    Scheme scheme = interpreter.user_scheme;
    return {Kind::User, std::move(interpreter), std::move(scheme)};
}

Environment Environment::in_folder(Interpreter interpreter, const base::Path& folder) {
    const base::Path root = base::absolute_path(folder);
    return {Kind::Target, std::move(interpreter), {root, root, root / "bin", root, root / "include" / "python"}, false};
}

Environment Environment::in_prefix(Interpreter interpreter, const base::Path& prefix) {
    Scheme scheme = interpreter.in_venv(base::absolute_path(prefix), interpreter.executable, false).scheme;
    return {Kind::Prefix, std::move(interpreter), std::move(scheme), false};
}

Environment Environment::under(const base::Path& folder) && {
    for (base::Path* place : {&scheme.purelib, &scheme.platlib, &scheme.scripts, &scheme.data, &scheme.headers}) {
        *place = base::absolute_path(folder / place->relative_path());
    }
    kind = kind == Kind::Target ? kind : Kind::Prefix;
    sees_interpreters = false;
    return std::move(*this);
}

std::string Environment::relative(const base::Path& path) const {
    return base::to_portable_text(path.lexically_relative(root()));
}

void Environment::require_unmanaged() const {
    const base::Path notice = interpreter.stdlib / "EXTERNALLY-MANAGED";
    if (interpreter.venv || is_detached() || !base::is_file(notice)) {
        return;
    }
    const auto ini = spec::Ini::parse(base::read_text_file(notice));
    const auto words = ini ? ini->find("externally-managed", "Error") : std::nullopt;
    throw base::bad_input(fmt::format("the Python at `{}` is externally managed{}",
                                      base::to_text(interpreter.executable), words ? ":\n" + *words : ""),
                          "make a venv with `rwheel venv`, or pass --break-system-packages to take the risk");
}

void Environment::require_site_enabled() const {
    const auto file = kind == Kind::System ? interpreter.path_file() : std::nullopt;
    const auto enables = [](std::string_view line) {
        return base::trim(line) == "import site" || (!line.starts_with('#') && base::contains(line, "site-packages"));
    };
    if (file && std::ranges::none_of(base::split_lines(base::read_text_file(*file)), enables)) {
        throw base::bad_input(fmt::format("`{}` keeps this Python from seeing any package", base::to_text(*file)),
                              "add the line `import site` to that file, or remove the `#` before it");
    }
}

} // namespace rwheel::env
