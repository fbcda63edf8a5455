#include "ops/run/fault.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/verify/blame.h"
#include "env/verify/diagnosis.h"
#include "ops/inputs/adaptation.h"
#include "ops/install/install.h"
#include "ops/workspace/repository.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

ProgramFault for_absent_module(ProgramFault fault, const std::string& module, const catalogue::Catalogue& catalogue,
                               const env::Installed& installed) {
    std::vector<spec::Requirement> suppliers = catalogue.repositories.suppliers_of(module);
    if (const catalogue::Provider* provider = suppliers.empty() ? catalogue.provider_of(module) : nullptr) {
        suppliers.push_back(provider->requirement);
    }
    const auto is_installed = [&](const spec::Requirement& it) {
        const env::Distribution* present = installed.find(it.name);
        return present != nullptr && it.specifier.contains(present->version());
    };
    fault.cause = fmt::format("the program imports `{}`, which is not installed", module);
    if (suppliers.empty()) {
        fault.remedy =
            "rwheel knows no package for it, and never guesses one; `rwheel setup` installs what the folder lists";
    } else if (std::ranges::any_of(suppliers, is_installed)) {
        fault.remedy = "its package has lost it; `rwheel doctor --fix` puts the files back";
    } else {
        fault.remedy = fmt::format("install {}", suppliers.front());
        fault.supplier = suppliers.front();
    }
    return fault;
}

/// As its own lines, so that they move as they do under `setup`, and stay moved.
void add_pins_of(const base::Path& repository, const env::State& state, const catalogue::Catalogue& catalogue,
                 Demands& lines) {
    for (const auto& [name, requests] : state.requested) {
        for (const env::UserRequest& it : requests) {
            const auto line = spec::Requirement::parse(it.requirement);
            const base::Path file = base::to_path(it.owner);
            if (line && !line->specifier.empty() && !catalogue.is_exclusive(name) && base::is_file(file) &&
                base::is_within(file, repository)) {
                const auto number = base::parse_unsigned(std::string_view(it.origin).substr(it.origin.rfind(':') + 1));
                lines.emplace_back(*spec::UserRequirement::from(*line)).origin = {it.owner, number.value_or(0)};
            }
        }
    }
}

std::string describe_lack(const env::Use& use, const std::string& holder, bool is_loading) {
    if (const auto call = base::split_once(use.name, '(')) {
        return fmt::format("in {}, `{}` takes no `{}`", holder, call->first,
                           call->second.substr(0, call->second.size() - 1));
    }
    return is_loading ? fmt::format("{} cannot load `{}` beside the other packages", holder, use.module)
                      : fmt::format("{} has no `{}{}{}`", holder, use.module, use.name.empty() ? "" : ".", use.name);
}

} // namespace

std::optional<ProgramFault> ProgramFault::behind(const env::ProgramFailure& failure, const Context& context,
                                                 const env::Environment& environment, const base::Path& folder) {
    using Kind = env::Diagnosis::Kind;
    const catalogue::Catalogue& catalogue = context.catalogue();
    const env::Diagnosis diagnosis = env::diagnose(env::Check::Kind::Import, failure.result, catalogue);
    const env::Installed installed = env::Installed::scan(environment);
    ProgramFault fault{diagnosis.error, diagnosis.cause, diagnosis.remedy};
    if (!failure.absent_program.empty()) {
        return ProgramFault{fault.error,
                            fmt::format("the program needs `{}`, which is not on PATH", failure.absent_program),
                            "install it with your system's package manager"};
    }
    if (const auto home = diagnosis.absent.empty() ? std::nullopt : Repository{folder}.home_of(diagnosis.absent)) {
        return ProgramFault{fault.error,
                            fmt::format("`{}` is the repository's own, and is not on Python's path", diagnosis.absent),
                            fmt::format("set the variable PYTHONPATH to {}", base::to_text(*home))};
    }
    if (!diagnosis.absent.empty()) {
        return for_absent_module(std::move(fault), diagnosis.absent, catalogue, installed);
    }
    const auto owner = failure.use ? env::Investigator(installed).owner_of(failure.file) : std::nullopt;
    const bool is_loading = owner && std::ranges::any_of(failure.result.clues, [&](const env::Clues& it) {
                                return failure.use->name.empty() && it.missing != failure.use->module;
                            });
    // A program's own errors speak of configuration and keys in the same words as a package's do.
    const bool is_known = catalogue.diagnose(fault.error) != nullptr || is_loading ||
                          fault.error.starts_with("OSError") || fault.error.starts_with("ImportError") ||
                          failure.result.absent_is_stdlib;
    if (!owner || diagnosis.kind == Kind::Lacking || diagnosis.kind == Kind::NoGpu) {
        return is_known && !fault.cause.empty() ? std::optional(fault) : std::nullopt;
    }
    const std::string holder = fmt::format("{} {}", *owner, installed.find(*owner)->version());
    fault.cause = describe_lack(*failure.use, holder, is_loading) + (fault.cause.empty() ? "" : ": " + fault.cause);
    if (diagnosis.alias == nullptr && catalogue.is_exclusive(*owner) && !is_loading) {
        // Most such names are slips, and no other torch is tried for one.
        return std::nullopt;
    }
    fault.remedy = diagnosis.alias != nullptr ? "supply the old name" : "try other versions";
    fault.use = failure.use;
    fault.use->distribution = owner;
    fault.use->tries_torch = true;
    return fault;
}

Changes ProgramFault::cure(const Context& context, const env::Environment& environment,
                           const std::optional<base::Path>& repository, Request settings,
                           const ChangeOptions& options) const {
    Goal& goal = settings.goal;
    if (repository && use) {
        add_pins_of(*repository, env::State::load(environment), context.catalogue(), goal.requirements);
    }
    if (supplier) {
        goal.requirements.emplace_back(*spec::UserRequirement::from(*supplier));
    } else {
        goal.requirements.push_back({{.name = use.value().distribution}, Asker::Doctor, "the program fails with it"});
        goal.broken = {use.value().distribution.value()};
        goal.uses = {use.value()};
    }
    if (repository) {
        adapt(context, *repository, &environment, goal.constraints.size(), goal);
        goal.requirements.back().strength = {};
    }
    LockedEnvironment place(context, environment, options);
    // A program's failure is no reason to download another torch.
    if (const env::Distribution* torch = place.installed.find(env::torch_name())) {
        goal.constraints.push_back({{.name = torch->name(), .specifier = spec::SpecifierSet::pin(torch->version())},
                                    Asker::Doctor,
                                    "it is installed"});
    }
    return reach(place, settings);
}

} // namespace rwheel::ops
