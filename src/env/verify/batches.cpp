#include "env/verify/batches.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"

#include <algorithm>
#include <numeric>

namespace rwheel::env {
namespace {

std::vector<std::string> imports_of(const Check& check) {
    std::vector<std::string> modules = check.modules;
    for (const std::string& statement : check.statements) {
        base::add_each_once(modules, imports_on_load(statement, ""));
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

std::vector<Batch> batches_of(const std::vector<Check>& checks, const Environment& environment, unsigned processes) {
    if (checks.size() == 1) {
        return {{0}};
    }
    const auto reaches = reaches_of(checks, environment);
    const auto is_heavy = [&](std::size_t i) { return checks[i].loads_torch || reaches[i].contains("torch"); };
    Batch order(checks.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t i) { return std::pair(is_heavy(i), reaches[i].size()); });

    const std::ptrdiff_t first_light = is_heavy(order.front()) ? 1 : 0;
    std::vector<Batch> batches(std::max(processes, 2U));
    std::vector<bool> is_dealt(checks.size());
    for (const std::size_t leader : order) {
        if (is_dealt[leader]) {
            continue;
        }
        const auto shortest = std::ranges::min_element(batches.begin() + first_light, batches.end(), {}, &Batch::size);
        Batch& batch = is_heavy(leader) ? batches.front() : *shortest;
        for (std::size_t i = 0; i < checks.size(); ++i) {
            const auto& modules = checks[i].modules;
            if (!is_dealt[i] &&
                (i == leader || (!modules.empty() && reaches[leader].contains(top_level_of(modules[0]))))) {
                is_dealt[i] = true;
                batch.push_back(i);
            }
        }
    }
    for (Batch& batch : batches) {
        std::ranges::sort(batch);
    }
    return batches;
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
