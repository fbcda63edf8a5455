#include "env/verify/numba_modules.h"

#include "base/fs/files.h"
#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"

#include <algorithm>
#include <ranges>

namespace rwheel::env {
namespace {

std::string text_of(const base::Path& file) {
    return base::read_file_if_present(file).value_or("");
}

bool awaits_compiling(const base::Path& file) {
    const std::string text = text_of(file);
    const auto is_its_index = [&](const base::DirectoryEntry& it) {
        return it.name.starts_with(base::to_text(file.stem()) + ".") && it.name.ends_with(".nbi");
    };
    return base::contains(text, "cache=True") && base::contains(text, "numba") &&
           std::ranges::none_of(base::list_directory(file.parent_path() / bytecode_folder), is_its_index);
}

bool may_be_configured(const base::Path& site, base::Path source) {
    while (!(source = source.parent_path()).empty()) {
        const std::string text = text_of(site / source / "__init__.py");
        if (base::contains(text, "numba") || base::contains(text, "environ")) {
            return true;
        }
    }
    return false;
}

} // namespace

std::vector<std::string> modules_for_numba(const std::vector<Check>& checks, const Environment& environment) {
    const base::Path& site = environment.scheme.purelib;
    if (!base::is_directory(site / "numba")) {
        return {};
    }
    std::vector<std::string> first;
    std::set<std::string> checked;
    for (const Check& check : checks) {
        // Those take long to read, and to load a second time.
        if (!check.loads_torch) {
            std::ranges::copy(check.modules, std::back_inserter(first));
            std::ranges::transform(check.modules, std::inserter(checked, checked.end()), top_level_of);
        }
    }
    checked.erase("numba");
    ImportForecast forecast(site, checked);
    forecast.follow(first);
    std::vector<std::string> modules;
    for (const std::string& source : std::views::reverse(forecast.sources())) {
        if (const base::Path path = base::to_path(source);
            awaits_compiling(site / path) && !may_be_configured(site, path)) {
            modules.push_back(base::replace_all(source.substr(0, source.rfind('.')), "/", "."));
        }
    }
    // The checks start on that one themselves.
    if (!modules.empty()) {
        modules.pop_back();
    }
    return modules;
}

} // namespace rwheel::env
