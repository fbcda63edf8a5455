#pragma once

#include "env/packages/installed.h"
#include "env/state.h"
#include "gpu/fit.h"
#include "index/location.h"

namespace rwheel::backend {

/// What is known of one build of an extension. It is `Provenance::extension`.
struct ExtensionRecord {
    gpu::Fit fit;
    /// As its file's name has it. METADATA often lacks the local part.
    spec::Version version;
    /// Where it was listed, and so where a build for another torch may be.
    std::optional<index::Location> index;
    /// Nothing tells its fit, so it is taken to be for the torch beside it.
    bool is_assumed = false;

    /// Nothing if the distribution is no extension, whoever installed it. `torch` is the installed one.
    static std::optional<ExtensionRecord> of(const env::Distribution& distribution, const env::State& state,
                                             const catalogue::Catalogue& catalogue, const catalogue::Situation& torch);
    [[nodiscard]] base::Json to_json() const;
};

/// What a version says of its fit; nothing unless it is an extension's label. Others build against a toolkit alone, and
/// label that in their own way.
std::optional<gpu::Fit> fit_in_label(const catalogue::Catalogue& catalogue, const spec::PackageName& name,
                                     const spec::Version& version);

gpu::Fit::Grade grade_of(const catalogue::Catalogue& catalogue, const spec::PackageName& name, const gpu::Fit& fit,
                         const catalogue::Situation& situation);

/// Whether the catalogue knows it as one that needs torch.
bool is_torch_extension(const catalogue::Catalogue& catalogue, const spec::PackageName& name);

/// The fit of a build without a label that was made for this situation.
gpu::Fit implied_fit(const catalogue::Extension& extension, catalogue::Situation situation);

} // namespace rwheel::backend
