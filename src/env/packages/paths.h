#pragma once

#include "env/environment.h"

#include <optional>
#include <string>
#include <string_view>

/// Paths from an environment's root, as text with `/`: there are too many of them to parse each one.
namespace rwheel::env {

using base::parent_of;

/// What to put before a name in `folder`: "lib/python3.12/site-packages/", or nothing for the root itself.
std::string prefix_of(const Environment& environment, const base::Path& folder);

/// Equal for paths that this system takes for the same file.
std::string file_key(std::string_view path);
/// The same as the hash and the equality of a table, which then needs no copy of each path.
struct SameFile {
    std::size_t operator()(std::string_view path) const;
    bool operator()(std::string_view one, std::string_view other) const;
};

/// `path` as a RECORD in the site folder at `site_prefix` gives it; nothing if it lies outside the environment.
std::optional<std::string> locate_recorded(const Environment& environment, const std::string& site_prefix,
                                           std::string_view path);

/// Tells the files that make the environment what it is, which no distribution may replace or remove.
class ReservedPaths {
public:
    explicit ReservedPaths(const Environment& environment);
    [[nodiscard]] bool contains(std::string_view path) const;

private:
    std::string scripts_prefix_;
};

/// Whether it is the name of a `.dist-info` or `.egg-info`, or ends in one.
bool is_record_folder(std::string_view path);
/// How the names start of what pip and uv move aside in a site folder, as `~orch` does.
bool is_stash_name(std::string_view name);
/// `pip`, `pip3.12` or `pip.exe`.
bool is_pip_script(std::string_view name);
/// `python`, `python3.12` or `pythonw.exe`, in lower case.
bool is_interpreter_name(std::string_view name);
/// Those of Python's venv, virtualenv and uv.
bool is_activation_script(std::string_view name);
/// What the pip shim and the GPU mask put in a site folder.
bool is_hook_name(std::string_view name);

/// The source file that a file in `__pycache__` was compiled from: "six.py" for "six.cpython-312.opt-1.pyc".
std::string source_of_bytecode(std::string_view filename);
inline constexpr std::string_view bytecode_folder = "__pycache__";

} // namespace rwheel::env
