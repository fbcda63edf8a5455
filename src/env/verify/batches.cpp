#include "env/verify/batches.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace rwheel::env {
namespace {

std::vector<std::string> imports_of(const Check& check) {
    std::vector<std::string> modules = check.modules;
    for (const std::string& statement : check.statements) {
        base::add_each_once(modules, imports_in(statement, ""));
    }
    base::add_each_once(modules, check.script_modules);
    return modules;
}

/// The top-level modules that each check leads to, through the distributions that are checked.
std::vector<std::set<std::string>> reaches_of(const std::vector<Check>& checks, const Environment& environment) {
    std::set<std::string> checked;
    for (const Check& check : checks) {
        std::ranges::transform(check.modules, std::inserter(checked, checked.end()), top_level_of);
    }
    // It takes longest to read, and all that comes to it goes in one batch anyway.
    checked.erase("torch");
    ImportForecast forecast(environment.scheme.purelib, checked);
    for (const Check& check : checks) {
        forecast.follow(imports_of(check));
    }
    std::vector<std::set<std::string>> reaches;
    std::ranges::transform(checks, std::back_inserter(reaches),
                           [&](const Check& check) { return forecast.reach_of(imports_of(check)); });
    return reaches;
}

} // namespace

Schedule schedule_of(const std::vector<Check>& checks, const Environment& environment, unsigned processes) {
    if (checks.size() == 1) {
        return {{Batch{0}}};
    }
    const auto reaches = reaches_of(checks, environment);
    const auto is_heavy = [&](std::size_t i) { return checks[i].loads_torch || reaches[i].contains("torch"); };
    Batch order(checks.size());
    std::iota(order.begin(), order.end(), 0);
    // Once one has loaded transformers, any after it that has no use for that must start again.
    std::ranges::stable_sort(order, {}, [&](std::size_t i) {
        const bool is_import = checks[i].kind == Check::Kind::Import;
        return std::tuple(is_import ? 0 : 1, reaches[i].contains("transformers"), reaches[i].size());
    });

    const auto compiles = [&](std::size_t i) {
        return checks[i].kind == Check::Kind::Import && reaches[i].contains("numba");
    };
    Batch in_turn;
    if (std::ranges::count_if(order, compiles) > 1) {
        std::ranges::copy_if(order, std::back_inserter(in_turn), compiles);
        std::erase_if(order, compiles);
    }
    const std::size_t first_light = std::ranges::any_of(order, is_heavy) ? 1 : 0;
    std::vector<Batch> batches(std::max(processes, 2U));
    std::size_t light = 0;
    for (const std::size_t i : order) {
        batches[is_heavy(i) ? 0 : first_light + (light++ % (batches.size() - first_light))].push_back(i);
    }
    batches.push_back(in_turn);
    return {std::move(batches), std::move(in_turn)};
}

std::vector<std::string> sources_to_compile(const std::vector<Check>& checks, const std::vector<Batch>& batches,
                                            const Environment& environment) {
    ImportForecast forecast(environment.scheme.purelib);
    std::vector<std::string> sources;
    for (const Batch& batch : batches) {
        const auto earlier = std::ssize(forecast.sources());
        for (const std::size_t check : batch) {
            forecast.follow(imports_of(checks[check]));
        }
        sources.insert(sources.end(), forecast.sources().rbegin(), forecast.sources().rend() - earlier);
    }
    std::erase_if(sources, [&](const std::string& source) {
        const base::Path file = environment.scheme.purelib / base::to_path(source);
        const std::string name =
            fmt::format("{}.{}.pyc", base::to_text(file.stem()), environment.interpreter.cache_tag);
        return base::exists(file.parent_path() / bytecode_folder / base::to_path(name));
    });
    return sources;
}

} // namespace rwheel::env
