#include "env/environment.h"

#include "base/files.h"
#include "base/format.h"
#include "spec/ini.h"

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
    if (kind == Kind::Venv || kind == Kind::Target || !base::is_file(notice)) {
        return;
    }
    const auto ini = spec::Ini::parse(base::read_text_file(notice));
    const auto words = ini ? ini->find("externally-managed", "Error") : std::nullopt;
    throw base::bad_input(fmt::format("the Python at `{}` is externally managed{}",
                                      base::to_text(interpreter.executable), words ? ":\n" + *words : ""),
                          "make a venv with `rwheel venv`, or pass --break-system-packages to take the risk");
}

} // namespace rwheel::env
