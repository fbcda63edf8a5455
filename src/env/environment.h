#pragma once

#include "env/python/interpreter.h"

#include <string>

namespace rwheel::env {

/// A place that packages are installed to, and the interpreter that uses them.
struct Environment {
    enum class Kind { Venv, System, User, Target, Prefix };

    Kind kind;
    Interpreter interpreter;
    Scheme scheme;
    /// If not, only its own packages count, whatever the interpreter has.
    bool sees_interpreters = true;

    /// The interpreter's own: its venv, or else the installation itself.
    static Environment of(Interpreter interpreter);
    /// For `--user`.
    static Environment user(Interpreter interpreter);
    /// For `--target`.
    static Environment in_folder(Interpreter interpreter, const base::Path& folder);

    /// For `--prefix`.
    static Environment in_prefix(Interpreter interpreter, const base::Path& prefix);
    /// For `--root`: the same layout below another folder, as for a system package or an image.
    [[nodiscard]] Environment under(const base::Path& folder) &&;

    /// Whether it is a folder that the interpreter does not look in.
    [[nodiscard]] bool is_detached() const noexcept { return kind == Kind::Target || kind == Kind::Prefix; }
    /// Every file that rwheel changes lies below this.
    [[nodiscard]] const base::Path& root() const noexcept { return scheme.data; }
    [[nodiscard]] base::Path state_folder() const { return root() / state_folder_name; }
    /// `path` from the root, with `/`: the form in which transactions name files, so that a venv may be moved.
    [[nodiscard]] std::string relative(const base::Path& path) const;
    /// Throws with the distributor's own message if the installation is not ours to change (PEP 668).
    void require_unmanaged() const;
    /// Throws for an embedded Python whose `._pth` file would hide whatever is installed.
    void require_site_enabled() const;

    static constexpr const char* state_folder_name = ".rwheel";
};

} // namespace rwheel::env
