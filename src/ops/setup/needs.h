#pragma once

#include "ops/doctor/doctor.h"
#include "ops/setup/applications.h"

namespace rwheel::ops {

/// What an application and its plug-ins ask of one environment.
struct Needs {
    /// The settings, with the application's own requirements.
    Request request;
    /// Those of the plug-ins, and what the catalogue knows to supply a module that is imported but not listed.
    std::vector<spec::UserRequirement> optional;
    /// The application or plug-in that each file of requirements is of.
    std::map<std::string, std::string> owners;
    std::vector<env::Use> uses;
    /// The modules that are imported, and that nothing is known to supply.
    std::vector<env::Use> absent;
    /// Plug-ins whose requirements cannot be read.
    std::vector<DoctorFinding> findings;

    static Needs read(const Context& context, const Application& application, const env::Environment& environment,
                      Request settings);
    /// The environment must exist, as it tells packages from the programs' own modules.
    void add_imports(const Context& context, const Application& application, const env::Environment& environment);

    /// Those that are listed or imported.
    [[nodiscard]] env::Names packages(const env::Installed& installed) const;
    [[nodiscard]] bool is_user(const std::string& name) const;
    [[nodiscard]] std::string owner_of(const spec::Origin& origin) const;
};

/// Whether its package is installed as it asks, leaving extras aside. So is one that does not apply to `target`.
bool is_met(const spec::UserRequirement& line, const env::Installed& installed, const spec::Target& target);

} // namespace rwheel::ops
