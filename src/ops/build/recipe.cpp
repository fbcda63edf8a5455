#include "ops/build/recipe.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/hardware.h"
#include "gpu/mask.h"
#include "gpu/placeholders.h"
#include "ops/build/toolchain.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

std::string lines_of(const Variables& variables) {
    std::string text;
    for (const auto& [name, value] : variables) {
        text += fmt::format("\n{}={}", name, value);
    }
    return text;
}

/// A project's own switches mostly start with its name.
Variables steering_variables(const catalogue::Catalogue& catalogue, const std::optional<spec::PackageName>& name) {
    Variables found;
    for (const std::string& variable : base::variable_names()) {
        if (catalogue::matches_any(catalogue.builds.steering, variable) ||
            (name && base::to_lower(variable).starts_with(name->escaped() + "_"))) {
            found[variable] = base::variable(variable).value_or("");
        }
    }
    return found;
}

void add_known_variables(const catalogue::Catalogue& catalogue, const std::optional<spec::PackageName>& name,
                         bool is_for_kernels, Recipe& recipe) {
    for (const catalogue::BuildVariables& entry : catalogue.build_variables) {
        if (!entry.when.holds(recipe.situation) || (entry.for_kernels && !is_for_kernels) ||
            !(entry.packages.empty() || (name && base::has(entry.packages, *name)))) {
            continue;
        }
        for (const std::string& text : entry.set) {
            const auto [variable, value] = *base::split_once(text, '=');
            if (!base::variable(variable)) {
                (entry.packages.empty() && !entry.for_kernels ? recipe.torch_variables : recipe.variables)
                    .emplace(variable, gpu::fill_in(value, recipe.situation));
            }
        }
    }
}

std::vector<std::string> extra_requirements_of(const BuildSetting& setting, const spec::PackageName& name) {
    const backend::BuildOptions& options = setting.request.options.build;
    std::vector<std::string> all =
        options.extra_requirements.contains(name) ? options.extra_requirements.at(name) : std::vector<std::string>();
    if (setting.target && options.matching_runtime.contains(name)) {
        for (const auto& [other, version] : setting.target->versions) {
            if (options.matching_runtime.at(name).contains(other) && other != env::torch_name()) {
                all.push_back(fmt::format("{}=={}", other, version));
            }
        }
    }
    return all;
}

} // namespace

Recipe Recipe::of(const BuildSetting& setting, const std::optional<spec::PackageName>& name) {
    const catalogue::Catalogue& catalogue = setting.context.catalogue();
    const backend::BuildOptions& options = setting.request.options.build;
    Recipe recipe{.isolated = options.isolated && !(name && options.not_isolated.contains(*name))};
    if (name) {
        const catalogue::Extension* known = catalogue.extension(*name);
        recipe.extension = known != nullptr && known->namesake.empty() ? known : nullptr;
        recipe.extra_requirements = extra_requirements_of(setting, *name);
        for (const std::string& text :
             options.extra_variables.contains(*name) ? options.extra_variables.at(*name) : std::vector<std::string>()) {
            recipe.variables.emplace(*base::split_once(text, '='));
        }
    }
    if (setting.target) {
        const bool is_for_gpu = recipe.extension != nullptr && recipe.extension->tie == catalogue::Extension::Tie::Gpu;
        recipe.situation = is_for_gpu ? setting.target->gpu : setting.target->torch;
        const bool is_for_kernels = name && setting.target->cards.contains(*name);
        if (is_for_kernels) {
            recipe.situation.targets = setting.target->cards.at(*name);
            recipe.situation.runtime = gpu::runtime_of_target(catalogue, recipe.situation.targets.front()).value();
        }
        recipe.situation.targets = gpu::preferred_targets(catalogue, recipe.situation.targets);
        recipe.has_rocm_wheels = recipe.situation.runtime == catalogue::Runtime::Rocm && setting.torch &&
                                 setting.target->versions.contains(spec::PackageName::parse("rocm").value());
        const auto is_set = [&](const std::string& it) { return base::variable(it) || recipe.variables.contains(it); };
        const bool is_users_own =
            recipe.extension != nullptr && std::ranges::any_of(recipe.extension->own_build_variables, is_set);
        // With no GPU in sight, the project's own defaults are better than empty lists.
        const bool has_gpu = !recipe.situation.targets.empty();
        if (recipe.extension != nullptr && !is_users_own && !recipe.has_rocm_wheels &&
            (has_gpu || !recipe.extension->builds_without_toolkit)) {
            recipe.missing_toolkit = missing_gpu_compiler(recipe.situation.runtime, recipe.variables);
        }
        if (has_gpu) {
            add_known_variables(catalogue, recipe.missing_toolkit.empty() ? name : std::nullopt, is_for_kernels,
                                recipe);
        }
    }
    recipe.key = lines_of(steering_variables(catalogue, name)) + lines_of(recipe.variables) +
                 base::join(recipe.extra_requirements, "\n");
    return recipe;
}

Variables Recipe::all_variables(bool uses_torch) const {
    constexpr unsigned usual_gigabytes_per_job = 3;
    Variables all = variables;
    if (uses_torch) {
        all.insert(torch_variables.begin(), torch_variables.end());
    }
    if (uses_torch || extension != nullptr) {
        const std::uint64_t gigabytes = extension != nullptr && extension->gigabytes_per_job > 0
                                            ? extension->gigabytes_per_job
                                            : usual_gigabytes_per_job;
        const auto jobs =
            std::clamp<std::uint64_t>(base::available_memory() / (gigabytes << 30U), 1, base::processor_count());
        for (const char* name : {"MAX_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL"}) {
            all.emplace(name, base::variable(name).value_or(std::to_string(jobs)));
        }
    }
    return all;
}

std::string Recipe::torch_key() const {
    return lines_of(torch_variables) + missing_toolkit;
}

} // namespace rwheel::ops
