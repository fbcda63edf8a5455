#include "env/verify/modules.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/entry_point.h"

#include <algorithm>
#include <array>
#include <set>

namespace rwheel::env {
namespace {

constexpr std::size_t most_modules = 20;

constexpr auto stray_names = std::to_array<std::string_view>(
    {"bench",   "benchmark", "benchmarks", "bin",       "build",      "ci",        "conftest", "contrib",
     "demos",   "dist",      "doc",        "docs",      "example",    "examples",  "ez_setup", "noxfile",
     "recipes", "sample",    "samples",    "script",    "scripts",    "setup",     "test",     "testing",
     "tests",   "tools",     "tutorial",   "tutorials", "unit_tests", "unittests", "venv",     "versioneer"});

bool is_identifier(std::string_view text) {
    return !text.empty() && !base::is_digit(text.front()) &&
           std::ranges::all_of(text, [](char c) { return base::is_alphanumeric(c) || c == '_'; });
}

/// The module that a file is, if it is one. A `.so` without an interpreter's tag is nearly always a plain library.
std::string_view module_in(std::string_view filename, const spec::PackageName& name) {
    const auto [stem, suffix] = base::split_once(filename, '.').value_or(std::pair{filename, ""});
    const bool is_tagged = suffix.starts_with("cpython-") || suffix.starts_with("abi3") || suffix.starts_with("pypy");
    const bool extension = suffix.ends_with("pyd") || (is_tagged && suffix.ends_with(".so")) ||
                           (suffix == "so" && name.is(spec::normalize_name(stem)));
    return (suffix == "py" || extension) && !stem.ends_with("__mypyc") ? stem : "";
}

/// Sorted by depth: a package with an `__init__` stands for all that is in it.
struct Candidates {
    std::set<std::string> top_level;
    /// Top-level `.py` files whose names do not show that they are libraries.
    std::set<std::string> possible_scripts;
    std::set<std::string> packages_in_namespaces;
    std::set<std::string> modules_in_namespaces;
};

Candidates candidates_in(const std::vector<std::string>& paths, const spec::PackageName& name) {
    Candidates found;
    for (const std::string& path : paths) {
        std::vector<std::string_view> parts = base::split(path, '/');
        parts.back() = module_in(parts.back(), name);
        const bool is_package = parts.back() == "__init__" && parts.size() > 1;
        parts.resize(parts.size() - (is_package ? 1 : 0));
        const auto is_public = [&](std::string_view part) {
            return is_identifier(part) &&
                   (name.is(spec::normalize_name(part)) || (!part.starts_with('_') && !is_stray(part)));
        };
        if (std::ranges::all_of(parts, is_public)) {
            const bool may_be_script = parts.size() == 1 && !is_package && path.ends_with(".py") &&
                                       !base::contains(name.to_string(), spec::normalize_name(parts.front()));
            auto& kind = may_be_script       ? found.possible_scripts
                         : parts.size() == 1 ? found.top_level
                         : is_package        ? found.packages_in_namespaces
                                             : found.modules_in_namespaces;
            kind.insert(base::join(parts, "."));
        }
    }
    // Loose files are like the inside of any package, where some are for other systems; so only a sure one is tried.
    if (found.modules_in_namespaces.size() > 1) {
        std::erase_if(found.modules_in_namespaces,
                      [&](const std::string& module) { return !name.is(spec::normalize_name(module)); });
    }
    return found;
}

/// The top of each folder that the distribution's `.pth` files put on the path.
std::vector<std::string> files_on_path(const Distribution& distribution) {
    std::vector<std::string> paths;
    for (const wheel::RecordEntry& row : distribution.files()) {
        const base::Path pointer = distribution.site() / base::to_path(row.path);
        const std::string text = row.path.ends_with(".pth") ? base::read_file_if_present(pointer).value_or("") : "";
        for (const std::string_view line : base::split_lines(text)) {
            const base::Path folder = distribution.site() / base::to_path(base::trim(line));
            if (base::trim(line).empty() || !base::is_directory(folder)) {
                continue;
            }
            for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
                const bool is_package = base::is_file(folder / base::to_path(entry.name) / "__init__.py");
                paths.push_back(entry.name + (is_package ? "/__init__.py" : ""));
            }
        }
    }
    return paths;
}

/// An editable install has only a pointer in its RECORD.
std::vector<std::string> editable_modules(const Distribution& distribution) {
    const std::string listing = base::read_file_if_present(distribution.folder / "top_level.txt").value_or("");
    std::vector<std::string> paths;
    for (const std::string_view module : base::split_words(listing)) {
        // The list does not tell packages from loose files.
        const std::string file = fmt::format("{}.py", module);
        const auto project = base::file_url_path(distribution.direct_url->url);
        const bool is_loose = project && base::is_file(*project / base::to_path(file));
        paths.push_back(is_loose ? file : fmt::format("{}/__init__.py", module));
    }
    if (paths.empty()) {
        paths = files_on_path(distribution);
    }
    return distribution.metadata.import_names().value_or(importable_modules(paths, distribution.name()));
}

} // namespace

std::vector<std::string> script_modules(const Distribution& distribution) {
    const auto scripts = spec::EntryPoint::parse_scripts(
        base::read_file_if_present(distribution.folder / "entry_points.txt").value_or(""));
    std::vector<std::string> modules;
    for (const spec::EntryPoint& script : scripts ? *scripts : std::vector<spec::EntryPoint>()) {
        // One at the top may be a loose script that does its work as it is imported.
        if (!script.gui && modules.size() < most_modules && base::contains(script.module, ".")) {
            base::add_once(modules, script.module);
        }
    }
    return modules;
}

bool is_stray(std::string_view name) {
    const std::string lower = base::to_lower(name);
    return base::has(stray_names, lower) || lower.starts_with("test_") || lower.ends_with("_test") ||
           lower.ends_with("_tests");
}

std::vector<std::string> importable_modules(const std::vector<std::string>& paths, const spec::PackageName& name,
                                            LooseModules loose) {
    Candidates found = candidates_in(paths, name);
    const bool has_nothing_else = found.possible_scripts.size() == 1 && found.top_level.empty() &&
                                  found.packages_in_namespaces.empty() && found.modules_in_namespaces.empty();
    if (has_nothing_else) {
        found.top_level.merge(found.possible_scripts);
    }
    const std::set<std::string>& best = !found.top_level.empty()                ? found.top_level
                                        : !found.packages_in_namespaces.empty() ? found.packages_in_namespaces
                                                                                : found.modules_in_namespaces;
    std::vector<std::string> modules;
    for (const std::string& module : best) {
        if (modules.empty() || !module.starts_with(modules.back() + '.')) {
            modules.push_back(module);
        }
    }
    if (loose == LooseModules::All) {
        modules.insert(modules.end(), found.possible_scripts.begin(), found.possible_scripts.end());
    }
    // The others may count on the main one having been imported.
    std::ranges::stable_partition(modules,
                                  [&](const std::string& module) { return name.is(spec::normalize_name(module)); });
    modules.resize(std::min(modules.size(), most_modules));
    return modules;
}

std::vector<std::string> importable_modules(const Distribution& distribution, LooseModules loose) {
    if (distribution.is_editable()) {
        return editable_modules(distribution);
    }
    std::vector<std::string> paths;
    for (wheel::RecordEntry& row : distribution.files()) {
        paths.push_back(std::move(row.path));
    }
    // A declared name may exist only on another platform, so the declaration only chooses among the files.
    const auto declared = distribution.metadata.import_names();
    std::vector<std::string> modules =
        importable_modules(paths, distribution.name(), declared ? LooseModules::All : loose);
    if (declared) {
        std::erase_if(modules, [&](const std::string& module) { return !base::has(*declared, module); });
    }
    return modules;
}

} // namespace rwheel::env
