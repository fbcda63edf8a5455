#include "ops/change/start_check.h"

#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "env/mask/mask_hook.h"
#include "gpu/detect/selection.h"
#include "ops/records/requests.h"
#include "ops/workspace/applications.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// The one in whose place it lies, or else one whose requirements it holds.
std::optional<Application> application_using(const env::Environment& environment, const env::State& state) {
    const std::vector<base::Path> owners = folders_of_owners(state.requested);
    std::vector<base::Path> folders{environment.root().parent_path()};
    base::add_each_once(folders, owners);
    for (const base::Path& folder : folders) {
        try {
            for (Application& it : recognise(folder, {}).applications) {
                if (!it.variables.empty() && (it.environment == environment.root() || base::has(owners, it.folder))) {
                    return std::move(it);
                }
            }
        } catch (const base::Error&) {
            // Most folders hold none.
            base::throw_if_interrupted();
        }
    }
    return std::nullopt;
}

/// Whether it names another card's kernels for one of `targets`.
bool renames_a_card(const catalogue::Catalogue& catalogue, const StartVariable& variable,
                    const std::vector<std::string>& targets) {
    const std::string named = gpu::target_of_override(variable.value);
    return std::ranges::any_of(targets, [&](const std::string& target) {
        const catalogue::Architecture* known = catalogue.architecture(target);
        const bool is_integrated = known != nullptr && (known->integrated || known->minor);
        return target != named && gpu::can_act_as(target, named) &&
               variable.for_integrated.value_or(is_integrated) == is_integrated;
    });
}

/// Empty if the GPU computes. Under an override, torch rightly reports another target.
std::string error_with(const StartVariable& variable, bool is_override, const Context& context,
                       const env::Environment& environment, const env::GpuTarget& gpu, const ChangeOptions& options) {
    env::CheckSettings settings{.time_limit = options.verify_timeout,
                                .write_bytecode = false,
                                .scratch = base::system_temp_directory(),
                                .reporter = &context.reporter(),
                                .variables = {{variable.name, variable.value}}};
    if (variable.is_set_in_python) {
        settings.variables.insert(env::gpu_is_unchosen);
    }
    const env::Installed installed = env::Installed::scan(environment);
    const env::CheckPlanner planner(installed, environment.interpreter.target, context.catalogue());
    for (const env::CheckResult& it :
         env::run_checks(planner.gpu_checks(gpu, env::Check::Kind::Kernels), environment, settings)) {
        if (!is_override && !it.other_target.empty()) {
            return "it gets " + it.other_target;
        }
        if (it.status != env::CheckResult::Status::Passed) {
            return base::without_variables(it.errors.at(0));
        }
    }
    return {};
}

} // namespace

std::optional<StartFault> check_start(const Context& context, const env::Environment& environment,
                                      const env::State& state, const env::GpuTarget& gpu,
                                      const ChangeOptions& options) {
    const catalogue::Vendor* vendor = context.catalogue().vendor_for(gpu.build.runtime);
    const auto application = vendor != nullptr ? application_using(environment, state) : std::nullopt;
    if (!application) {
        return std::nullopt;
    }
    // With no mask, the first GPU is the one that has just been tried.
    const auto mask = env::mask_in_force(environment, state);
    for (const StartVariable& it : application->variables) {
        const bool is_override = it.name == vendor->target_variable;
        const bool matters = is_override ? renames_a_card(context.catalogue(), it, gpu.build.targets)
                                         : mask && base::has(mask->rivals, it.name);
        if (!matters || !vendor->reads(it.name, environment.interpreter.target.platform().os) ||
            (it.is_set_in_python && base::variable(it.name))) {
            continue;
        }
        if (const std::string error = error_with(it, is_override, context, environment, gpu, options); !error.empty()) {
            return StartFault{
                fmt::format("{}{} sets {}={}, and then torch cannot use the card: {}",
                            it.is_set_in_python ? "" : "the start script of ", application->name, it.name, it.value,
                            error),
                is_override ? fmt::format("`rwheel install torch --gpu {},{}` adds the kernels that it asks for",
                                          base::join(gpu.build.targets, ","), gpu::target_of_override(it.value))
                            : fmt::format("set {} where you start {}", *mask, application->name),
                is_override && !state.mask_is_off && !env::OverrideGuard::in_force(environment.scheme.purelib)};
        }
    }
    return std::nullopt;
}

} // namespace rwheel::ops
