#include "ops/project/lock_objections.h"

#include "backend/decide/installed_torch.h"
#include "base/fs/files.h"
#include "base/text/format.h"
#include "env/python/discovery.h"
#include "ops/project/sync.h"
#include "ops/records/choice_record.h"
#include "ops/records/index_pins.h"
#include "ops/records/private_sources.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

bool is_given_a_source(const spec::PackageName& name, const Workspace& workspace) {
    const auto has_it = [&](const spec::PyProject& file) {
        return std::ranges::any_of(file.tool("uv")["sources"].members(),
                                   [&](const auto& entry) { return name.is(entry.first); });
    };
    return has_it(workspace.file) || std::ranges::any_of(workspace.projects, has_it, &Project::file);
}

std::string given_way_to(const env::Provenance& installed) {
    return ChoiceRecord::from_json(installed.choice).without_kernels;
}

} // namespace

std::string stranger_among(const Context& context, const LockedPackages& packages, const Workspace& workspace,
                           const env::Environment& environment, const Options& options) {
    const env::State state = env::State::load(environment);
    const env::Installed installed = env::Installed::scan(environment, env::Installed::Requirements::Skipped);
    const PrivateSources sources = private_sources(context.catalogue(), installed, state, {});
    const Goal pinned = with_index_pins(context, {{}, options}, installed, state).goal;
    for (const spec::UvLock::Package* package : packages) {
        const spec::PackageName& name = package->files.name;
        const auto source = sources.find(name);
        const auto index = index::Location::simple(package->files.index);
        if (source == sources.end() || package->files.direct || !index ||
            base::contains(index->url(), source->second) || is_given_a_source(name, workspace)) {
            continue;
        }
        if (const auto pin = pinned.index_pin(name, std::nullopt);
            pin && !pin->admits(name, *index, context.client().page(*index, name))) {
            return fmt::format("it takes {0} from {1}, and the installed {0} is another, from {2}", name, *index,
                               source->second);
        }
    }
    return "";
}

std::string known_fault_among(const LockedPackages& packages, const std::vector<resolver::Bound>& bounds) {
    const auto version_of = [&](const spec::PackageName& name) {
        const auto found = std::ranges::find(packages, name, [](const auto* it) { return it->files.name; });
        return found != packages.end() ? (*found)->files.version : std::nullopt;
    };
    for (const resolver::Bound& bound : bounds) {
        const auto own = version_of(bound.of);
        const auto other = version_of(bound.requirement.name);
        if (own && bound.versions.contains(*own) &&
            (other ? !bound.requirement.specifier.contains(*other) : bound.adds)) {
            return fmt::format("{} {} {}", bound.of, *own, bound.reason);
        }
    }
    return "";
}

std::string lack_of_kernels_among(const LockedPackages& packages, const env::State& state) {
    for (const spec::UvLock::Package* it : packages) {
        const auto known = state.packages.find(it->files.name);
        if (known != state.packages.end() && it->files.version &&
            it->files.version->to_string() == given_way_to(known->second)) {
            return fmt::format("{} {} has no kernels for the card", it->files.name, *it->files.version);
        }
    }
    return "";
}

OwnChoices OwnChoices::of(const Context& context, const Workspace& workspace, std::vector<std::string> indexes) {
    const base::Path venv = workspace.environment_folder();
    const env::State state = env::State::of_venv(venv);
    for (const base::Path& file : workspace.files()) {
        indexes.push_back(base::read_file_if_present(file).value_or(""));
    }
    const auto python = state.packages.empty() ? std::nullopt : env::python_in(venv);
    // A venv whose Python is gone is one that uv makes anew.
    const env::Installed installed =
        python && base::is_file(*python)
            ? env::Installed::scan(env::Environment::of(env::Interpreter::query(*python, context.cache())))
            : env::Installed();
    const bool is_for_card = !backend::Memory::from_json(state.backend).targets.empty();
    return {!private_sources(context.catalogue(), installed, state, indexes).empty(),
            LastSync::from_json(state.project).retargets || !state.holds.empty() || !state.bounds.empty() ||
                is_for_card ||
                std::ranges::any_of(state.packages, [](const auto& it) { return !given_way_to(it.second).empty(); }),
            is_for_card && !base::exists(workspace.root / "uv.lock")};
}

} // namespace rwheel::ops
