#pragma once

#include "base/fs/path.h"

#include <map>
#include <optional>
#include <string>

namespace rwheel::env {

/// A venv's `pyvenv.cfg`, read as Python's `site` reads it.
struct VenvConfig {
    std::map<std::string, std::string> values;

    /// Nothing if `folder` is no venv, or an unfinished one.
    static std::optional<VenvConfig> read(const base::Path& folder);

    [[nodiscard]] bool is_true(const std::string& key) const;

    static constexpr const char* filename = "pyvenv.cfg";
};

/// A new venv's scripts are written to this folder in it, whose renaming finishes the venv.
inline constexpr const char* draft_scripts_name = ".rwheel-unfinished";

/// Whether a venv is being made in `folder`, or was when its command was killed.
bool is_unfinished_venv(const base::Path& folder);

/// What to do about a venv whose Python was removed or replaced.
std::string switch_advice(const base::Path& venv, std::string_view version = {});

} // namespace rwheel::env
