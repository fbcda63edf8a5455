#pragma once

#include "backend/decide/installed_torch.h"
#include "backend/decide/torch_request.h"

#include <functional>

namespace rwheel::backend {

/// A request and an environment, read for all that they say about the backend. Nothing here can fetch, probe or print.
struct Inputs {
    Inputs(const catalogue::Catalogue& catalogue, const EnvironmentState& environment, const InstalledTorch& torch,
           const Options& options, Goal given, std::vector<gpu::VendorIndex> mirrors = {});

    const catalogue::Catalogue& catalogue;
    const EnvironmentState& environment;
    const InstalledTorch& torch;
    spec::Os system;
    const Options& options;
    Goal goal;
    /// The index options that have turned out to be mirrors of a vendor's index.
    std::vector<gpu::VendorIndex> mirrors;
    TorchRequest asked;
    /// `--gpu`; else the targets that the environment remembers from an earlier one; else `auto`.
    gpu::GpuSpec gpu;

    [[nodiscard]] Inputs with(Goal edited) const {
        return {catalogue, environment, torch, options, std::move(edited), mirrors};
    }
    /// Takes the place of `goal`.
    void pursue(Goal edited);
    /// False for the plan of a lock, which needs no server.
    [[nodiscard]] bool looks_at_files() const { return !options.only_plans_locks || goal.follows_dependencies(); }
    /// What a solution may keep as it is: nothing, for a lock.
    [[nodiscard]] const env::Installed& installed() const;
    /// A hold on torch holds its whole set.
    [[nodiscard]] bool is_held(const spec::PackageName& name) const;
    [[nodiscard]] bool may_retarget() const { return goal.retarget.value_or(torch.memory.retarget); }
    [[nodiscard]] bool upgrades_torch() const;
    /// Whether `--retarget` has set aside this release's pins on the torch set.
    [[nodiscard]] bool is_unpinned(const spec::CoreMetadata& release) const;
    /// The pin or URL of the torch set that `--retarget` may replace, or an adapted repository's ceiling there; empty
    /// if there is none.
    [[nodiscard]] std::string replaceable() const;
};

// Each of these gives the goal with something taken out of it.

/// Without any upgrade or reinstall of the packages that are kept.
Goal sparing(const Inputs& inputs, const std::function<bool(const spec::PackageName&)>& is_kept);
/// Without what the holds forbid, of which `messages` tell. Throws if a requirement cannot be met.
Goal under_holds(const Inputs& inputs, std::vector<Message>& messages);
/// With `--no-deps` only for what is not of the torch set. A torch that rwheel picks in place of the one that was named
/// needs its own runtime, and partners that fit.
Goal with_torchs_dependencies(const catalogue::Catalogue& catalogue, Goal goal);
/// Without the pins on the libraries that torch brings for itself, of which `messages` tell. With `keeps`, those for
/// that runtime stay.
Goal without_torchs_libraries(const Inputs& inputs, std::optional<catalogue::Runtime> keeps,
                              std::vector<Message>& messages);
/// Without the pins that were written for another torch; with `torch`, held to that one instead.
Goal retargeted(const Inputs& inputs, const std::optional<spec::Version>& torch);

/// Whether a pin on the package was written for one torch, and means nothing beside another.
bool follows_torch(const catalogue::Catalogue& catalogue, const spec::PackageName& name);

} // namespace rwheel::backend
