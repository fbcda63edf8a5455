#include "env/verify/importers.h"

#include "base/fs/files.h"
#include "base/os/interrupt.h"
#include "base/os/thread_pool.h"
#include "base/text/text.h"
#include "env/verify/modules.h"

#include <algorithm>

namespace rwheel::env {
namespace {

/// Whether `name`, which other text may follow, is one of the modules or lies in one.
bool names_one(std::string_view name, const std::set<std::string>& modules) {
    name = name.substr(0, name.find_first_of(" \t\r;#\"')"));
    for (auto dot = name.find('.');; dot = name.find('.', dot + 1)) {
        if (modules.contains(std::string(name.substr(0, dot)))) {
            return true;
        }
        if (dot == std::string_view::npos) {
            return false;
        }
    }
}

bool line_imports(std::string_view line, const std::set<std::string>& modules) {
    for (const std::string_view lead : {"try:", "else:"}) {
        line = base::trim(line.substr(line.starts_with(lead) ? lead.size() : 0));
    }
    if (line.starts_with("import ")) {
        return std::ranges::any_of(base::split(line.substr(7), ','),
                                   [&](std::string_view name) { return names_one(base::trim(name), modules); });
    }
    if (line.starts_with("from ")) {
        return names_one(line.substr(5), modules);
    }
    if (line.starts_with('#') || (!base::contains(line, "import") && !base::contains(line, "find_spec"))) {
        return false;
    }
    const auto quote = std::min(line.find("(\""), line.find("('"));
    return quote != std::string_view::npos && names_one(line.substr(quote + 2), modules);
}

template <typename Test>
bool any_line(std::string_view source, ImportDepth depth, const Test& test) {
    bool in_definition = false;
    while (!source.empty()) {
        const std::string_view line = base::take_line(source);
        if (!line.empty() && line.front() >= 'A') {
            in_definition = line.starts_with("def ") || line.starts_with("class ") || line.starts_with("async ");
        }
        if ((depth == ImportDepth::Anywhere || !in_definition) && test(base::trim(line))) {
            return true;
        }
    }
    return false;
}

template <typename Test>
bool any_line_of(const Distribution& distribution, ImportDepth depth, const Test& test) {
    const base::Path site = distribution.site();
    return std::ranges::any_of(distribution.files(), [&](const wheel::RecordEntry& row) {
        if (!row.path.ends_with(".py")) {
            return false;
        }
        const auto parts = base::split(row.path, '/');
        if (std::any_of(parts.begin(), parts.end() - 1, is_stray)) {
            return false;
        }
        base::throw_if_interrupted();
        const bool is_first = parts.size() == 1 || (parts.size() == 2 && parts.back() == "__init__.py");
        return any_line(base::read_file_if_present(site / base::to_path(row.path)).value_or(""),
                        is_first ? ImportDepth::Anywhere : depth, test);
    });
}

} // namespace

bool imports_any(std::string_view source, const std::set<std::string>& modules, ImportDepth depth) {
    return any_line(source, depth, [&](std::string_view line) { return line_imports(line, modules); });
}

bool mentions_any(const Distribution& distribution, const std::set<std::string>& words) {
    return any_line_of(distribution, ImportDepth::OnLoad, [&](std::string_view line) {
        const std::string lower = line.starts_with('#') ? "" : base::to_lower(line);
        return std::ranges::any_of(words, [&](const std::string& word) { return base::contains(lower, word); });
    });
}

std::vector<const Distribution*> importers_of(const std::set<std::string>& modules,
                                              const std::vector<const Distribution*>& candidates, ImportDepth depth) {
    std::vector<const Distribution*> found(modules.empty() ? 0 : candidates.size());
    base::parallel_for(found.size(), [&](std::size_t i) {
        const auto imports = [&](std::string_view line) { return line_imports(line, modules); };
        found[i] = any_line_of(*candidates[i], depth, imports) ? candidates[i] : nullptr;
    });
    std::erase(found, nullptr);
    return found;
}

} // namespace rwheel::env
