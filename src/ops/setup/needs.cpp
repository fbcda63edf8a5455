#include "ops/setup/needs.h"

#include "base/text/format.h"
#include "ops/inputs/inputs.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Their index options are left out, or else one plug-in could change where all packages come from.
void add_plugin(const Context& context, const Plugin& plugin, const base::Path& file, Needs& needs) {
    const std::string& name = plugin.program.name;
    try {
        for (spec::UserRequirement& line : read_requirements(context, base::to_text(file)).requirements) {
            needs.owners.emplace(line.origin.file, name);
            line.hashes.clear();
            needs.optional.push_back(std::move(line));
        }
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted) {
            throw;
        }
        needs.findings.push_back({"left-out", DoctorFinding::Severity::Manual,
                                  fmt::format("the requirements of {} cannot be read: {}", name, error.message()),
                                  fmt::format("correct that file, or update {}", name), name});
    }
}

const env::Distribution* installed_from(const spec::DirectUrl& source, const env::Installed& installed) {
    const auto found = std::ranges::find_if(installed.distributions, [&](const env::Distribution& it) {
        return it.direct_url && it.direct_url->same_source(source);
    });
    return found == installed.distributions.end() ? nullptr : &*found;
}

/// What has come from a URL is not fetched again to see whether it has changed.
void keep_installed_sources(const env::Installed& installed, std::vector<spec::UserRequirement>& lines) {
    for (spec::UserRequirement& line : lines) {
        if (const env::Distribution* it = line.source ? installed_from(*line.source, installed) : nullptr) {
            line = {.name = it->name(), .extras = line.extras, .marker = line.marker, .origin = line.origin};
        }
    }
}

} // namespace

Needs Needs::read(const Context& context, const Application& application, const env::Environment& environment,
                  Request settings) {
    Needs needs{std::move(settings)};
    std::vector<spec::UserRequirement>& own = needs.request.wanted.requirements;
    for (const std::string& package : application.packages) {
        own.push_back(spec::UserRequirement::parse(package).value());
    }
    Inputs inputs;
    std::ranges::transform(application.requirements, std::back_inserter(inputs.files), base::to_text);
    add_inputs(context, inputs, environment.interpreter, needs.request);
    refuse_conda_paths(own);
    for (const spec::UserRequirement& line : own) {
        needs.owners.emplace(line.origin.file, application.name);
    }
    for (const Plugin& plugin : application.plugins) {
        if (plugin.requirements) {
            add_plugin(context, plugin, *plugin.requirements, needs);
        }
    }
    const env::Installed installed = env::Installed::scan(environment);
    keep_installed_sources(installed, own);
    keep_installed_sources(installed, needs.optional);
    return needs;
}

void Needs::add_imports(const Context& context, const Application& application, const env::Environment& environment) {
    std::vector<env::Program> programs;
    if (application.entry) {
        programs.push_back({application.name, *application.entry});
    }
    std::ranges::transform(application.plugins, std::back_inserter(programs), &Plugin::program);
    const std::vector<env::ProgramImports> imports = env::read_imports(programs, application.folder, environment);
    for (std::size_t i = 0; i < programs.size(); ++i) {
        uses.insert(uses.end(), imports[i].uses.begin(), imports[i].uses.end());
        for (const env::Use& use : imports[i].absent) {
            const gpu::Provider* provider = context.catalogue().provider_of(use.module);
            if (provider == nullptr) {
                absent.push_back(use);
                continue;
            }
            auto& line = optional.emplace_back(spec::UserRequirement::from(provider->requirement).value());
            line.origin = {base::to_text(programs[i].entry)};
            owners.emplace(line.origin.file, use.user);
        }
    }
}

env::Names Needs::packages(const env::Installed& installed) const {
    env::Names names = env::used_distributions(installed, uses);
    for (const auto* lines : {&request.wanted.requirements, &optional}) {
        for (const spec::UserRequirement& line : *lines) {
            if (line.name) {
                names.insert(*line.name);
            }
        }
    }
    return names;
}

bool Needs::is_user(const std::string& name) const {
    return std::ranges::count(uses, name, &env::Use::user) > 0;
}

std::string Needs::owner_of(const spec::Origin& origin) const {
    const auto found = owners.find(origin.file);
    return found == owners.end() ? "" : found->second;
}

bool is_met(const spec::UserRequirement& line, const env::Installed& installed, const spec::Target& target) {
    const env::Distribution* it = line.name && !line.source ? installed.find(*line.name) : nullptr;
    return !line.marker.evaluate(target.markers()) || (it != nullptr && line.specifier.contains(it->version()));
}

} // namespace rwheel::ops
