#pragma once

#include "ops/doctor/doctor.h"
#include "ops/workspace/applications.h"

namespace rwheel::ops {

/// What a plug-in's file says of where its packages come from, besides its lines.
struct OwnSources {
    std::string plugin;
    std::string file;
    /// Without the user's own, PyPI and torch's vendors'.
    resolver::Indexes indexes;
    /// Whether the file rules out the usual indexes.
    bool are_only = false;
    bool require_hashes = false;
    std::vector<spec::UserRequirement> constraints;
    /// What it shares with others, and another tool has installed. Nothing tells whether that came from these indexes,
    /// so it is replaced only by a file that they list too.
    env::Names of_unknown_origin;
};

/// What an application and its plug-ins ask of one environment.
struct Needs {
    /// The settings, with the application's own requirements.
    Request request;
    /// Those of the plug-ins, and what the catalogue knows to supply a module that is imported but not listed.
    Demands optional;
    /// Of those plug-ins that have any.
    std::vector<OwnSources> own_sources;
    /// The application or plug-in that each file of requirements is of.
    std::map<std::string, std::string> owners;
    /// Those that a repository names.
    spec::SpecifierSet pythons;
    std::vector<env::Use> uses;
    /// The modules that are imported, and that nothing is known to supply.
    std::vector<env::Use> absent;
    /// What cannot be read or had.
    std::vector<DoctorFinding> findings;

    static Needs read(const Context& context, const Application& application, const env::Environment& environment,
                      Request settings);
    /// The environment tells packages from the programs' own modules, so it must exist, except for a repository.
    void add_imports(const Context& context, const Application& application, const env::Environment& environment);

    /// Takes it from `optional`, and says why.
    void leave_out(const spec::UserRequirement& line, const base::Error& error);

    [[nodiscard]] DoctorFinding left_out(const spec::UserRequirement& line, const base::Error& error) const;
    /// Those that are listed or imported.
    [[nodiscard]] env::Names packages(const env::Installed& installed) const;
    [[nodiscard]] bool is_user(const std::string& name) const;
    [[nodiscard]] std::string owner_of(const spec::Origin& origin) const;
};

/// Whether its package is installed as it asks, leaving extras aside. So is one that does not apply to `target`.
bool is_met(const spec::UserRequirement& line, const env::Installed& installed, const spec::Target& target);
/// Whether another version may stand in for the one that it asks for. Hashes name the very files.
bool may_loosen(const spec::UserRequirement& line);

} // namespace rwheel::ops
