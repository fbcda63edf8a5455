#include "env/verify/importers.h"

#include "base/fs/files.h"
#include "base/os/interrupt.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "env/packages/import_forecast.h"
#include "env/verify/modules.h"

#include <algorithm>
#include <memory>

namespace rwheel::env {
namespace {

struct SourceFile {
    /// The folder that it is imported from.
    std::shared_ptr<const base::Path> root;
    std::string path;
};

/// An editable's are in its project, at the top or in `src`, and not in its RECORD.
std::vector<SourceFile> sources_of(const Distribution& distribution) {
    std::vector<SourceFile> sources;
    const auto site = std::make_shared<const base::Path>(distribution.site());
    for (wheel::RecordEntry& row : distribution.files()) {
        sources.push_back({site, std::move(row.path)});
    }
    if (const auto project =
            distribution.is_editable() ? base::file_url_path(distribution.direct_url->url) : std::nullopt) {
        for (const std::string& module : importable_modules(distribution)) {
            const std::string folder = base::replace_all(module, ".", "/");
            for (const base::Path& place : {*project, *project / "src"}) {
                const auto root = std::make_shared<const base::Path>(place);
                sources.push_back({root, folder + ".py"});
                for (const std::string& name : base::list_files_below(place / base::to_path(folder))) {
                    sources.push_back({root, fmt::format("{}/{}", folder, name)});
                }
            }
        }
    }
    std::erase_if(sources, [](const SourceFile& it) { return !it.path.ends_with(".py"); });
    return sources;
}

/// `test` is given the text of each whose path is wanted, and how deep to look in it.
template <typename Filter, typename Test>
bool any_source_of(const Distribution& distribution, ImportDepth depth, const Filter& is_wanted, const Test& test) {
    return std::ranges::any_of(sources_of(distribution), [&](const SourceFile& source) {
        if (!is_wanted(source.path)) {
            return false;
        }
        const auto parts = base::split(source.path, '/');
        base::throw_if_interrupted();
        const bool is_first = parts.size() == 1 || (parts.size() == 2 && parts.back() == "__init__.py");
        return test(base::read_file_if_present(*source.root / base::to_path(source.path)).value_or(""),
                    is_first ? ImportDepth::Anywhere : depth);
    });
}

bool is_outside_strays(std::string_view path) {
    const auto parts = base::split(path, '/');
    return std::none_of(parts.begin(), parts.end() - 1, is_stray);
}

std::string module_of_source(std::string_view path) {
    path.remove_suffix(std::string_view(path.ends_with("/__init__.py") ? "/__init__.py" : ".py").size());
    return base::replace_all(path, "/", ".");
}

/// Whether a name with `word` in it may be one of torch's, and not a variable of the source's own.
bool takes_from_torch(std::string_view line, std::string_view word) {
    const bool is_import = line.starts_with("from ") || line.starts_with("import ");
    for (std::size_t at = line.find(word); at != std::string_view::npos; at = line.find(word, at + 1)) {
        const std::size_t before = line.find_last_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at);
        if (base::contains(line, "torch") || (!is_import && before != std::string_view::npos && line[before] == '.')) {
            return true;
        }
    }
    return false;
}

} // namespace

bool imports_any(std::string_view source, const std::set<std::string>& modules, ImportDepth depth) {
    const auto is_in_source = [&](const std::string& it) { return base::contains(source, top_level_of(it)); };
    return std::ranges::any_of(modules, is_in_source) &&
           std::ranges::any_of(imports_in(source, "", depth), [&](std::string name) {
               for (; !modules.contains(name) && base::contains(name, "."); name.resize(name.rfind('.'))) {
               }
               return modules.contains(name);
           });
}

bool mentions_any(const Distribution& distribution, const std::set<std::string>& modules, const Hints& hints) {
    const auto has_hint = [&](std::string_view line) {
        return !line.starts_with('#') && !line.starts_with(">>>") &&
               (imports_any(line, hints.arrivals, ImportDepth::Anywhere) ||
                std::ranges::any_of(hints.texts, [&](const std::string& it) { return base::contains(line, it); }) ||
                std::ranges::any_of(hints.arrivals, [&](const std::string& it) { return takes_from_torch(line, it); }));
    };
    const auto imports_hint = [&](const std::string& it) { return top_level_of(it) == "torch" && has_hint(it); };
    const auto is_loaded = [&](std::string_view path) { return modules.contains(module_of_source(path)); };
    return any_source_of(distribution, ImportDepth::OnLoad, is_loaded, [&](std::string_view text, ImportDepth depth) {
        const std::string lower = base::to_lower(text);
        // A statement may take several lines.
        return any_line(lower, depth, [&](std::string_view line, std::string_view&) { return has_hint(line); }) ||
               std::ranges::any_of(imports_in(lower, ""), imports_hint);
    });
}

std::vector<const Distribution*> importers_of(const std::set<std::string>& modules,
                                              const std::vector<const Distribution*>& candidates, ImportDepth depth) {
    std::vector<const Distribution*> found(modules.empty() ? 0 : candidates.size());
    base::parallel_for(found.size(), [&](std::size_t i) {
        const auto imports = [&](std::string_view text, ImportDepth it) { return imports_any(text, modules, it); };
        found[i] = any_source_of(*candidates[i], depth, is_outside_strays, imports) ? candidates[i] : nullptr;
    });
    std::erase(found, nullptr);
    return found;
}

} // namespace rwheel::env
