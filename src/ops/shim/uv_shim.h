#pragma once

#include "base/text/json.h"
#include "env/environment.h"
#include "ops/context.h"

#include <optional>

namespace rwheel::ops {

/// A copy of rwheel in the place of a launcher's uv file.
///
/// Beside `uv` lie the real one, as `uv-original`, and `uv.rwheel.json`, by which the copy knows its role:
/// `{"version": 1, "settings": {...}, "pythons": [...]}`. `pythons` are those of the venvs that got the pip shim
/// from it. The record is replaced by a rename, under a lock on `uv.rwheel.lock`.
struct UvShim {
    base::Path path;
    base::Json settings;

    /// Nothing unless one was installed at `path`.
    static std::optional<UvShim> at(const base::Path& path);
    /// Also brings one that is there up to date, with its venvs, even after the launcher has put a new uv over it.
    static UvShim install(const Context& context, const base::Path& path, const base::Json& settings);

    [[nodiscard]] base::Path original() const;
    /// Whether the launcher has since put a real uv over it.
    [[nodiscard]] bool is_overwritten() const;
    /// Gives a venv the pip shim, unless it has one. A failure is only a warning.
    void adopt(const env::Environment& environment, base::Reporter& reporter) const;
    /// Puts the real uv back, and takes the pip shim out of the venvs that got it from here.
    void remove(const Context& context) const;
};

/// The uv that `python -m uv` would run, or else the one on PATH.
std::optional<base::Path> find_uv_for(const base::Path& python);
/// The first line that `program --version` prints.
std::string version_text_of(const base::Path& program);

} // namespace rwheel::ops
