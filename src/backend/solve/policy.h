#pragma once

#include "backend/extensions/extension_guide.h"
#include "backend/solve/backend.h"
#include "resolver/policy.h"

namespace rwheel::backend {

/// Whether the backend has a say in which version of the package is installed.
bool is_steered(const catalogue::Catalogue& catalogue, const spec::PackageName& name);
/// Whether it takes a member of the torch set, or a companion, from a server.
bool is_torch_url(const catalogue::Catalogue& catalogue, const spec::Requirement& requirement);

/// For a first resolution without a backend, since most requests need none and listing one takes a vendor's index.
/// It leaves out each requirement that the backend has a say in, unless what is installed meets it.
class NoBackendPolicy : public ExtensionGuide {
public:
    NoBackendPolicy(const Inputs& inputs, const resolver::Problem& problem, const ExtensionGuide& guide)
        : ExtensionGuide(guide), inputs_(inputs), problem_(problem) {}

    [[nodiscard]] std::vector<resolver::Indexes> indexes_for(const spec::PackageName& name,
                                                             const resolver::Indexes& users) const override;
    [[nodiscard]] std::optional<std::string> amend(const spec::CoreMetadata& metadata,
                                                   std::vector<resolver::Dependency>& dependencies) const override;

    [[nodiscard]] bool leaves_out(const spec::PackageName& name, const spec::SpecifierSet& specifier) const;
    /// Whether the resolution lacks something that was left out, or might have been better with it.
    [[nodiscard]] bool needs_backend(const resolver::Resolution& resolution) const;

private:
    const Inputs& inputs_;
    const resolver::Problem& problem_;
    mutable bool was_asked_for_steered_ = false;
};

/// Keeps the torch set on one backend, and turns what metadata leaves out into dependencies with reasons.
class BackendPolicy : public ExtensionGuide {
public:
    /// `torch` is the one that the solver is expected to take.
    BackendPolicy(const Decision& decision, const Backend& backend, const ExtensionGuide& guide,
                  const std::optional<spec::Version>& torch);

    [[nodiscard]] std::vector<resolver::Indexes> indexes_for(const spec::PackageName& name,
                                                             const resolver::Indexes& users) const override;
    [[nodiscard]] std::optional<std::string> objection(const spec::PackageName& name, const spec::Version& version,
                                                       const index::File* file) const override;
    [[nodiscard]] std::optional<std::string> demotion(const spec::PackageName& name,
                                                      const spec::Version& version) const override;
    [[nodiscard]] bool welcomes_prereleases(const spec::PackageName& name) const override;
    [[nodiscard]] std::optional<std::string> amend(const spec::CoreMetadata& metadata,
                                                   std::vector<resolver::Dependency>& dependencies) const override;

private:
    using Dependencies = std::vector<resolver::Dependency>;

    [[nodiscard]] std::vector<resolver::Indexes> usual_indexes(const spec::PackageName& name,
                                                               const resolver::Indexes& users) const;
    /// Whether an extension that is asked for has the say in that need of torch's.
    [[nodiscard]] bool is_overruled(const spec::PackageName& need) const;
    [[nodiscard]] std::optional<std::string> cannot_serve(const spec::Version& torch) const;
    [[nodiscard]] std::optional<std::string> other_toolkit(const spec::PackageName& name,
                                                           const spec::Version& version) const;
    [[nodiscard]] std::optional<std::string> first_rule(catalogue::Effect effect, const spec::PackageName& name,
                                                        const spec::Version& version) const;
    void add_pairings(const spec::Version& torch, Dependencies& dependencies) const;
    std::optional<std::string> add_kernels(const spec::CoreMetadata& metadata, Dependencies& dependencies) const;
    std::optional<std::string> add_night(const spec::CoreMetadata& metadata, Dependencies& dependencies) const;
    void add_devices(const spec::CoreMetadata& metadata, Dependencies& dependencies) const;
    void tie_extras(Dependencies& dependencies) const;
    /// The label of the builds that a rule sends the package to; empty if none does.
    [[nodiscard]] std::string sound_build_of(const spec::PackageName& name) const;

    const Decision& decision_;
    const Inputs& inputs_;
    const Backend& backend_;
    catalogue::Situation situation_;
};

} // namespace rwheel::backend
