#pragma once

#include "ops/backend/backend.h"
#include "resolver/policy.h"

namespace rwheel::ops::backend {

/// Keeps the torch set on one backend, and turns what metadata leaves out into dependencies with reasons.
class BackendPolicy : public resolver::Policy {
public:
    BackendPolicy(const Job& job, const Choice& choice, const Backend& backend);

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

    [[nodiscard]] std::optional<std::string> cannot_serve(const spec::Version& torch) const;
    [[nodiscard]] std::optional<std::string> other_toolkit(const spec::PackageName& name,
                                                           const spec::Version& version) const;
    [[nodiscard]] std::optional<std::string> first_rule(gpu::Effect effect, const spec::PackageName& name,
                                                        const spec::Version& version) const;
    void add_pairings(const spec::Version& torch, Dependencies& dependencies) const;
    std::optional<std::string> add_kernels(const spec::CoreMetadata& metadata, Dependencies& dependencies) const;
    std::optional<std::string> add_build_date(const spec::CoreMetadata& metadata, Dependencies& dependencies) const;
    void narrow_devices(Dependencies& dependencies) const;
    void keep_installed_extras(Dependencies& dependencies) const;

    const Job& job_;
    const Choice& choice_;
    const Backend& backend_;
    gpu::Situation situation_;
};

/// The places for a package that is no concern of the backend: the user's, and only then the vendors' copies.
std::vector<resolver::Indexes> ordinary_indexes(const Job& job, const spec::PackageName& name,
                                                std::vector<gpu::VendorIndex> vendors);

/// Whether the backend has a say in which version of the package is installed.
bool is_steered(const gpu::Catalogue& catalogue, const spec::PackageName& name);

} // namespace rwheel::ops::backend
