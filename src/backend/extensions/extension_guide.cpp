#include "backend/extensions/extension_guide.h"

#include "backend/solve/backend.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "gpu/placeholders.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::backend {

using Grade = gpu::Fit::Grade;
using Tie = catalogue::Extension::Tie;

ExtensionGuide::ExtensionGuide(const Inputs& inputs, catalogue::Situation torch, HardwareSource hardware,
                               std::set<spec::PackageName> stranded)
    : inputs_(inputs), catalogue_(inputs.catalogue), torch_(std::move(torch)), hardware_(std::move(hardware)),
      stranded_(std::move(stranded)) {
    const catalogue::Situation before = installed_situation(inputs);
    for (const env::Distribution& it : inputs.installed().distributions) {
        if (auto record = ExtensionRecord::of(it, inputs.environment.state, catalogue_, before)) {
            installed_.emplace(it.name(), std::move(*record));
        }
    }
}

const catalogue::Situation& ExtensionGuide::situation_for(const spec::PackageName& name) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    if (known == nullptr || known->tie != Tie::Gpu) {
        return torch_;
    }
    if (!gpu_) {
        const gpu::Hardware hardware = hardware_();
        const gpu::Ranking ranking = gpu::rank_indexes(catalogue_, hardware, inputs_.system, std::nullopt);
        // torch's own libraries serve it where there is a torch; else the driver decides.
        const auto newest = ranking.ranked.empty() ? std::nullopt : ranking.ranked.front().toolkit;
        const auto toolkit = torch_.torch && torch_.runtime == hardware.runtime       ? torch_.toolkit
                             : newest && hardware.runtime == catalogue::Runtime::Cuda ? newest->version
                                                                                      : std::nullopt;
        gpu_ = {hardware.runtime, toolkit, std::nullopt, inputs_.system, "", hardware.targets};
    }
    return *gpu_;
}

std::optional<Grade> ExtensionGuide::grade(const spec::PackageName& name, const spec::Version& version) const {
    const auto fit = fit_in_label(catalogue_, name, version);
    if (!fit) {
        return std::nullopt;
    }
    const catalogue::Situation& situation = situation_for(name);
    // A build on an index with a torch of its own says itself which torch it needs.
    const auto is_named_build = [&](const Demand& it) {
        return it.asker == Asker::Catalogue && it.name == name && it.specifier.pinned_version() == version;
    };
    const bool is_unknown =
        !torch_.torch || (torch_.index.empty() && std::ranges::any_of(inputs_.goal.constraints, is_named_build));
    const Grade result =
        &situation == &torch_ && is_unknown ? Grade::Exact : grade_of(catalogue_, name, *fit, situation);
    std::vector<std::string>& passed_over = labels_[name];
    if (result == Grade::Unfit) {
        base::add_once(passed_over, fit->label());
    }
    return result;
}

bool ExtensionGuide::wants_own_build(const catalogue::Extension& extension) const {
    const auto given = inputs_.options.build.extra_variables.find(extension.name);
    return std::ranges::any_of(extension.own_build_variables, [&](const std::string& name) {
        const auto sets_it = [&](const std::string& it) { return it.starts_with(name + "="); };
        return !base::variable(name).value_or("").empty() ||
               (given != inputs_.options.build.extra_variables.end() && std::ranges::any_of(given->second, sets_it));
    });
}

bool ExtensionGuide::is_namesake(const spec::PackageName& name, const spec::Version& version) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    return known != nullptr && !known->namesake.empty() && version.local().empty();
}

bool ExtensionGuide::is_extension(const spec::PackageName& name) const {
    return labels_.contains(name) || installed_.contains(name) || is_torch_extension(catalogue_, name);
}

bool ExtensionGuide::is_left_behind(const spec::PackageName& name) const {
    const auto found = installed_.find(name);
    if (found == installed_.end() || !torch_.torch || stranded_.contains(name) || inputs_.is_held(name)) {
        return false;
    }
    const Grade now = grade_of(catalogue_, name, found->second.fit, torch_);
    const bool torch_stays = inputs_.torch.distribution != nullptr && inputs_.torch.version() == *torch_.torch;
    return now == Grade::Unfit || (now == Grade::Doubtful && !torch_stays);
}

std::vector<resolver::Indexes> ExtensionGuide::with_sources(const spec::PackageName& name,
                                                            std::vector<resolver::Indexes> tiers) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    if (tiers.empty() || inputs_.goal.own_indexes.contains(name)) {
        return tiers;
    }
    const auto earlier = installed_.find(name);
    const bool may_fetch = !inputs_.options.no_index;
    if (earlier != installed_.end() && earlier->second.index && may_fetch &&
        !base::has(tiers.front().locations, *earlier->second.index) &&
        !spec::is_wheel_name(earlier->second.index->url())) {
        const char* reason = "its earlier build came from there";
        // A stranger may have published the name of a private extension.
        if (known == nullptr && !inputs_.asked.about(name).required) {
            return {{.locations = {*earlier->second.index}, .reason = reason, .optional = true}};
        }
        // The catalogue's own sources are for one torch or toolkit each.
        const auto is_its_server = [&](const catalogue::ExtensionSource& it) {
            return base::url_server(it.url) == base::url_server(earlier->second.index->url());
        };
        if (!gpu::is_on_vendor_host(catalogue_, earlier->second.index->url()) &&
            (known == nullptr || std::ranges::none_of(known->sources, is_its_server))) {
            tiers.front().supplements.push_back({*earlier->second.index, "", reason});
        }
    }
    if (known == nullptr || !may_fetch || wants_own_build(*known) || !inputs_.options.formats.allows_wheel(name)) {
        return tiers;
    }
    labels_.try_emplace(name);
    for (const catalogue::ExtensionSource& source : known->sources) {
        const auto urls = gpu::urls_of(source, *known, situation_for(name), inputs_.environment.target,
                                       inputs_.asked.about(name).pin);
        for (const std::string& url : urls) {
            const auto location =
                source.flat || !source.versions.empty() ? index::Location::flat(url) : index::Location::simple(url);
            tiers.front().supplements.push_back({location.value().with_forbidden_as_absent(), "",
                                                 fmt::format("it has the builds for {}", describe_situation(name))});
        }
        // Only the folder tells these builds apart, so two must not be mixed.
        if (known->tie == Tie::Gpu && !urls.empty()) {
            break;
        }
    }
    return tiers;
}

std::optional<std::string> ExtensionGuide::objection(const spec::PackageName& name, const spec::Version& version,
                                                     const index::File* file) const {
    if (file == nullptr) {
        return is_left_behind(name) ? std::optional(fmt::format("is built for {}", installed_.at(name).fit))
                                    : std::nullopt;
    }
    if (const auto found = grade(name, version)) {
        return found == Grade::Unfit ? std::optional("is not built for " + describe_situation(name)) : std::nullopt;
    }
    const catalogue::Extension* known = catalogue_.extension(name);
    if (known == nullptr || known->tie == Tie::Nothing) {
        return std::nullopt;
    }
    const PackageRequest& asked = inputs_.asked.about(name);
    const auto& places = inputs_.asked.users.locations;
    const bool is_of_main_index = !places.empty() && file->index == places.back().url();
    if (is_namesake(name, version)) {
        const bool means_extension = (asked.required || installed_.contains(name)) && !asked.pin;
        return is_of_main_index && means_extension ? std::optional("is " + known->namesake) : std::nullopt;
    }
    if (spec::is_wheel_name(file->filename)) {
        const bool is_foreign = is_of_main_index && catalogue::any_holds(known->foreign_wheels, situation_for(name));
        return is_foreign ? std::optional("is built for another vendor's GPU") : std::nullopt;
    }
    const bool is_insisted_on = wants_own_build(*known) || !inputs_.options.formats.allows_wheel(name);
    return !is_insisted_on && catalogue::any_holds(known->unbuildable, situation_for(name))
               ? std::optional("cannot be built for " + describe_situation(name))
               : std::nullopt;
}

std::optional<std::string> ExtensionGuide::demotion(const spec::PackageName& name, const spec::Version& version) const {
    return is_namesake(name, version) ? std::optional("is " + catalogue_.extension(name)->namesake) : std::nullopt;
}

std::optional<resolver::Obstacle> ExtensionGuide::refusal(const spec::PackageName& name,
                                                          const spec::Version& version) const {
    auto fit = fit_in_label(catalogue_, name, version);
    if (!fit || inputs_.options.insists || grade(name, version) != Grade::Unfit) {
        return std::nullopt;
    }
    // A build for the CPU loads beside any build of its torch.
    if (fit->runtime == catalogue::Runtime::Cpu && gpu::Fit{.torch = fit->torch}.grade(torch_) != Grade::Unfit) {
        return std::nullopt;
    }
    return resolver::Obstacle{
        .text = fmt::format("is built for {}, and cannot load with {}", *fit, describe_situation(name)),
        .hint = "`--verify warn` installs it anyway"};
}

int ExtensionGuide::distance(const spec::PackageName& name, const spec::Version& version) const {
    const auto found = grade(name, version);
    return found == Grade::Exact ? -2 : found == Grade::Compatible ? -1 : found ? 1 : 0;
}

bool ExtensionGuide::prefers_wheels(const spec::PackageName& name) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    return known != nullptr && known->tie != Tie::Nothing && !wants_own_build(*known);
}

/// AMD publishes its builds of these as development versions.
bool ExtensionGuide::welcomes_prereleases(const spec::PackageName& name) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    return known != nullptr && catalogue::any_holds(known->foreign_wheels, torch_);
}

std::vector<resolver::Dependency> ExtensionGuide::needs_of(const spec::PackageName& name,
                                                           const std::optional<index::File>& file) const {
    const auto installed = installed_.find(name);
    const bool has_label = file && base::contains(file->filename, "+");
    if (!has_label && installed == installed_.end() && !is_torch_extension(catalogue_, name)) {
        return {};
    }
    const auto version = file                            ? resolver::version_in(file->filename, name)
                         : installed != installed_.end() ? std::optional(installed->second.version)
                                                         : std::nullopt;
    const auto fit = !file && installed != installed_.end() ? std::optional(installed->second.fit)
                     : version                              ? fit_in_label(catalogue_, name, *version)
                                                            : std::nullopt;
    const bool is_known = is_torch_extension(catalogue_, name) && !is_namesake(name, version.value_or(spec::Version()));
    std::vector<resolver::Dependency> needs;
    if (is_known || (fit && fit->torch)) {
        needs.push_back({{.name = torch_name()}, "it is an extension of torch"});
    }
    if (const auto twin = is_known && version ? catalogue_.extension(name)->same_version_as : std::nullopt) {
        needs.push_back({{.name = *twin, .specifier = spec::SpecifierSet::pin(version->without_local())},
                         "it refuses any other version",
                         true});
    }
    if (is_known && torch_.runtime != catalogue::Runtime::Cpu) {
        for (const spec::PackageName& added : catalogue_.extension(name)->adds) {
            needs.push_back({{.name = added}, "its kernels need that"});
        }
    }
    return needs;
}

void ExtensionGuide::carry_installed(resolver::Problem& problem) const {
    const catalogue::Situation before = installed_situation(inputs_);
    for (resolver::InstalledPackage& package : problem.installed) {
        const spec::PackageName& name = package.metadata.name;
        const auto record = installed_.find(name);
        if (record == installed_.end()) {
            continue;
        }
        package.metadata.version = record->second.version;
        if (!is_left_behind(name) || inputs_.asked.about(name).required) {
            continue;
        }
        spec::UserRequirement again{.name = name};
        if (package.source && !package.source->is_wheel()) {
            again.source = package.source;
            again.source->url = base::revealed(again.source->url);
        } else if (package.source && catalogue_.extension(name) == nullptr) {
            // No index is known to have it, so this fails, and the caller lets it stay.
            again.specifier = spec::SpecifierSet::pin(record->second.version);
        } else if (record->second.fit.built_with) {
            problem.preferences.emplace(name, record->second.version);
        }
        // One that was stranded before, by another tool, is for `doctor`.
        const bool torch_moves =
            before.torch != torch_.torch || grade_of(catalogue_, name, record->second.fit, before) != Grade::Unfit;
        if (torch_moves && inputs_.goal.follows_dependencies() && !inputs_.goal.exact) {
            problem.reinstall.names.insert(name);
            problem.requirements.push_back({std::move(again), Asker::Catalogue, "it is installed, and must fit torch"});
        }
    }
    // What is named by the URL that it came from would otherwise count as there.
    for (const auto& [name, record] : installed_) {
        if (inputs_.asked.about(name).by_url && is_left_behind(name) && !inputs_.options.insists) {
            problem.reinstall.names.insert(name);
        }
    }
}

std::string ExtensionGuide::describe_situation(const spec::PackageName& name) const {
    const catalogue::Situation& situation = situation_for(name);
    const std::string card = situation.targets.empty() ? "" : base::join(situation.targets, ", ") + " on ";
    return fmt::format(
        "{} ({}{})", situation.torch ? fmt::format("torch {}", *situation.torch) : gpu::Fit::of(situation).to_string(),
        card, catalogue::system_title(inputs_.system));
}

std::string ExtensionGuide::hints_for(const spec::PackageName& name) const {
    const catalogue::Extension* known = catalogue_.extension(name);
    std::vector<std::string> lines;
    for (const catalogue::ExtensionHint& hint :
         known != nullptr ? known->hints : std::vector<catalogue::ExtensionHint>()) {
        if (hint.when.holds(situation_for(name))) {
            lines.push_back(gpu::fill_in(hint.text, situation_for(name)));
        }
    }
    return base::join(lines, "\n");
}

resolver::NoSolution ExtensionGuide::no_build_of(const spec::PackageName& name,
                                                 const resolver::NoSolution& proof) const {
    constexpr std::size_t most_labels = 6;
    const catalogue::Extension* known = catalogue_.extension(name);
    std::vector<std::string> others = labels_[name];
    others.resize(std::min(others.size(), most_labels));
    std::vector<std::string> hints;
    if (!others.empty()) {
        hints.push_back(fmt::format("look for a file with `{}` in its name, in any spelling; these are for {}",
                                    gpu::Fit::of(situation_for(name)).label(), base::join(others, ", ")));
    }
    hints.push_back(hints_for(name));
    if (known != nullptr && !known->namesake.empty()) {
        hints.push_back(fmt::format("PyPI's {} is {}; to have that, pin its version", name, known->namesake));
    }
    hints.push_back(proof.hint());
    std::erase(hints, "");
    return proof.told_as(
        base::not_found(fmt::format("no build of {} fits {}: {}", name, describe_situation(name), proof.message()),
                        base::join(hints, "\n")));
}

void ExtensionGuide::tell_of(const resolver::ResolvedPackage& package, Solution& solution) const {
    const spec::PackageName& name = package.name();
    const resolver::Artifact& artifact = *package.artifact;
    const catalogue::Extension* known = catalogue_.extension(name);
    const spec::Version version =
        (artifact.is_wheel() ? resolver::version_in(artifact.file->filename, name) : std::nullopt)
            .value_or(package.version());
    auto fit = fit_in_label(catalogue_, name, version);
    if (is_namesake(name, version) && !artifact.direct) {
        if (package.requested || (known->tie != Tie::Nothing && solution.torch)) {
            solution.messages.push_back({fmt::format("PyPI's {} is {}", name, known->namesake), true});
        }
        return;
    }
    if (known != nullptr && known->tie == Tie::Gpu) {
        solution.gpu_situation = situation_for(name);
        return;
    }
    if (!artifact.is_wheel()) {
        if (const std::string hints = artifact.direct ? "" : hints_for(name); !hints.empty()) {
            solution.messages.push_back(
                {fmt::format("{} has no wheel for {}, so it is built from source\n  {}", name, describe_situation(name),
                             base::replace_all(hints, "\n", "\n  "))});
        }
        return;
    }
    if (!fit && is_torch_extension(catalogue_, name) && torch_.torch &&
        !artifact.file->filename.ends_with("-any.whl")) {
        fit = implied_fit(*known, torch_);
    }
    if (fit) {
        solution.extensions.insert_or_assign(name, ExtensionRecord{*fit, version, package.index});
    }
    if (fit && torch_.torch && grade_of(catalogue_, name, *fit, torch_) == Grade::Doubtful) {
        solution.messages.push_back({fmt::format("{} is built for {}; such builds often load with {}, and the import "
                                                 "check will tell",
                                                 name, *fit, describe_situation(name))});
    }
}

void ExtensionGuide::conclude(Solution& solution) const {
    for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
        if (package.artifact && (labels_.contains(package.name()) || catalogue_.extension(package.name()) != nullptr)) {
            tell_of(package, solution);
        }
    }
    for (const auto& [name, record] : installed_) {
        const resolver::ResolvedPackage* next = solution.resolution.find(name);
        const bool stays = next != nullptr ? !next->artifact : !inputs_.goal.exact;
        if (stays && solution.new_torch() != nullptr &&
            grade_of(catalogue_, name, record.fit, torch_) == Grade::Unfit) {
            const std::string hints = hints_for(name);
            solution.messages.push_back(
                {fmt::format("{0} {1} is built for {2}, and {3} for {4}; `rwheel uninstall {0}` removes it{5}{6}", name,
                             record.version, record.fit,
                             stranded_.contains(name) ? "no build was found" : "is not replaced by one",
                             describe_situation(name), hints.empty() ? "" : "\n  ",
                             base::replace_all(hints, "\n", "\n  ")),
                 true});
        }
    }
}

} // namespace rwheel::backend
