#pragma once

#include "backend/decide/inputs.h"
#include "backend/extensions/extension_record.h"
#include "resolver/policy.h"

namespace rwheel::backend {

/// The hardware that builds are chosen for. It may ask drivers.
using HardwareSource = std::function<gpu::Hardware()>;

/// The part of a policy that concerns extensions, for one torch. It notes which ones it was asked about.
class ExtensionGuide : public resolver::Policy {
public:
    /// `torch` is the one that the solution is expected to have, if any. The installed copies in `stranded` may stay
    /// though they do not fit it.
    ExtensionGuide(const Inputs& inputs, catalogue::Situation torch, HardwareSource hardware,
                   std::set<spec::PackageName> stranded = {});

    /// `tiers`, with the places that the catalogue or the environment knows for it.
    [[nodiscard]] std::vector<resolver::Indexes> with_sources(const spec::PackageName& name,
                                                              std::vector<resolver::Indexes> tiers) const;

    [[nodiscard]] std::optional<std::string> objection(const spec::PackageName& name, const spec::Version& version,
                                                       const index::File* file) const override;
    [[nodiscard]] std::optional<std::string> demotion(const spec::PackageName& name,
                                                      const spec::Version& version) const override;
    [[nodiscard]] std::optional<resolver::Obstacle> refusal(const spec::PackageName& name,
                                                            const spec::Version& version) const override;
    [[nodiscard]] int distance(const spec::PackageName& name, const spec::Version& version) const override;
    [[nodiscard]] bool prefers_wheels(const spec::PackageName& name) const override;
    [[nodiscard]] bool welcomes_prereleases(const spec::PackageName& name) const override;
    [[nodiscard]] std::vector<resolver::Dependency> needs_of(const spec::PackageName& name,
                                                             const std::optional<index::File>& file) const override;

    /// Gives installed extensions their whole versions, and asks for those that another torch leaves behind.
    void carry_installed(resolver::Problem& problem) const;
    /// Adds the records of the new wheels, and what the user should know of the extensions.
    void conclude(Solution& solution) const;

    /// Whether the torch that it was made for has had any bearing.
    [[nodiscard]] bool depends_on_torch() const { return !labels_.empty() || !installed_.empty(); }
    [[nodiscard]] bool is_extension(const spec::PackageName& name) const;
    /// Whether its installed copy has to go.
    [[nodiscard]] bool is_left_behind(const spec::PackageName& name) const;
    /// That there is no build of it, with what can be done; `proof` is the resolver's.
    [[nodiscard]] resolver::NoSolution no_build_of(const spec::PackageName& name,
                                                   const resolver::NoSolution& proof) const;

private:
    /// What builds of this package must fit.
    [[nodiscard]] const catalogue::Situation& situation_for(const spec::PackageName& name) const;
    [[nodiscard]] std::optional<gpu::Fit::Grade> grade(const spec::PackageName& name,
                                                       const spec::Version& version) const;
    [[nodiscard]] bool wants_own_build(const catalogue::Extension& extension) const;
    [[nodiscard]] bool is_namesake(const spec::PackageName& name, const spec::Version& version) const;
    [[nodiscard]] std::string describe_situation(const spec::PackageName& name) const;
    [[nodiscard]] std::string hints_for(const spec::PackageName& name) const;
    void tell_of(const resolver::ResolvedPackage& package, Solution& solution) const;

    const Inputs& inputs_;
    const catalogue::Catalogue& catalogue_;
    catalogue::Situation torch_;
    HardwareSource hardware_;
    std::set<spec::PackageName> stranded_;
    std::map<spec::PackageName, ExtensionRecord> installed_;
    mutable std::optional<catalogue::Situation> gpu_;
    /// By extension, the labels of the builds that were passed over.
    mutable std::map<spec::PackageName, std::vector<std::string>> labels_;
};

} // namespace rwheel::backend
