#include "ops/records/former_venv.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/secrets.h"
#include "env/python/discovery.h"
#include "env/venv/venv.h"
#include "env/venv/venv_config.h"
#include "env/venv/venv_contents.h"
#include "env/verify/modules.h"
#include "ops/records/choice_record.h"
#include "ops/records/index_pins.h"
#include "ops/records/known_code.h"
#include "ops/seeds.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Nothing for a package from an index, and for a wheel that is gone or for another Python.
std::optional<spec::DirectUrl> source_for(const env::Distribution& it, const spec::Target& target) {
    if (it.folder.extension() == ".egg-link") {
        return spec::UserRequirement::parse_editable(base::to_text(it.location()))->source;
    }
    std::optional<spec::DirectUrl> source = it.direct_url;
    if (!source) {
        return source;
    }
    source->url = base::revealed(source->url);
    const auto wheel = source->is_wheel() ? spec::WheelFilename::parse(source->filename()) : base::not_found("");
    return it.has_lost_archive() || (wheel && !target.tags().rank(wheel->tags)) ? std::nullopt : source;
}

/// The series of Python that it was installed for, as far as its folder tells.
std::string series_of(const env::Distribution& it) {
    std::string text = base::to_text(it.site().parent_path().filename());
    // On Windows the folder has no version in its name.
    if (const auto config = env::VenvConfig::read(it.site().parent_path().parent_path())) {
        for (const auto& [key, value] : config->values) {
            text = key.starts_with("version") ? value : text;
        }
    }
    constexpr std::string_view digits = "0123456789";
    text.erase(0, text.find_first_of(digits));
    return text.substr(0, text.find_first_not_of(digits, text.find('.') + 1));
}

/// The pip and setuptools that came with one Python often fail on a later one, but programs count on `pkg_resources`.
spec::UserRequirement newest_with_modules_of(const env::Distribution& seed, const catalogue::Catalogue& catalogue) {
    for (const std::string& module : env::importable_modules(seed)) {
        if (const catalogue::Provider* provider = catalogue.provider_of(module);
            provider != nullptr && provider->requirement.name == seed.name() &&
            !provider->requirement.specifier.empty()) {
            return {.name = seed.name(), .specifier = provider->requirement.specifier};
        }
    }
    return {.name = seed.name()};
}

class Reach {
public:
    Reach(const env::Installed& installed, const spec::Target& target) : installed_(installed), target_(target) {}

    [[nodiscard]] std::vector<const env::Distribution*> needs_of(const env::Distribution& it) const {
        std::vector<const env::Distribution*> needed;
        for (const spec::Requirement& need : it.metadata.requirements) {
            const env::Distribution* found = installed_.find(need.name);
            if (found != nullptr && need.marker.evaluate(target_.markers())) {
                needed.push_back(found);
            }
        }
        return needed;
    }

    [[nodiscard]] bool has(const spec::PackageName& name) const { return reached_.contains(name); }

    /// False if it had been reached.
    bool add(const env::Distribution& root) {
        const bool is_new = reached_.insert(root.name()).second;
        for (auto open = is_new ? needs_of(root) : decltype(needs_of(root))(); !open.empty();) {
            const env::Distribution* next = open.back();
            open.pop_back();
            if (reached_.insert(next->name()).second) {
                std::ranges::copy(needs_of(*next), std::back_inserter(open));
            }
        }
        return is_new;
    }

private:
    const env::Installed& installed_;
    const spec::Target& target_;
    env::Names reached_;
};

/// What each owner asked of it, as far as the installed version meets that.
std::vector<spec::UserRequirement> lines_asked(const env::Distribution& it, const env::State& state) {
    std::vector<spec::UserRequirement> lines;
    const auto asked = state.requested.find(it.name());
    for (const env::UserRequest& each :
         asked != state.requested.end() ? asked->second : std::vector<env::UserRequest>()) {
        spec::UserRequirement& line = lines.emplace_back(spec::UserRequirement{.name = it.name()});
        if (const auto written = spec::Requirement::parse(each.requirement)) {
            line.extras = written->extras;
            line.marker = written->marker;
            line.specifier = written->specifier.contains(it.version()) ? written->specifier : spec::SpecifierSet();
        }
        line.origin = {base::is_file(base::to_path(each.owner)) ? each.owner : ""};
    }
    return lines;
}

/// A pin that was left unmet stays so, and the package obeys all that it meets now.
void override_unmet(const FormerVenv& former, const spec::Target& target, Request& request) {
    for (const env::UnmetRequirement& unmet : env::unmet_requirements(former.installed, target)) {
        const spec::PackageName& name = unmet.requirement.name;
        if (unmet.found == nullptr ||
            std::ranges::count(request.goal.overrides, name, &spec::UserRequirement::name) > 0) {
            continue;
        }
        spec::UserRequirement line{.name = name, .source = source_for(*unmet.found, target)};
        std::vector<spec::Specifier> clauses;
        const auto obey = [&](const auto& need) {
            if (need.name == name && need.marker.evaluate(target.markers())) {
                std::ranges::copy(need.extras, std::back_inserter(line.extras));
                if (need.specifier.contains(unmet.found->version())) {
                    std::ranges::copy(need.specifier.clauses(), std::back_inserter(clauses));
                }
            }
        };
        std::ranges::for_each(request.goal.requirements, obey);
        for (const env::Distribution& it : former.installed.distributions) {
            std::ranges::for_each(it.metadata.requirements, obey);
        }
        line.specifier = line.source ? spec::SpecifierSet() : spec::SpecifierSet(std::move(clauses));
        request.goal.overrides.push_back(std::move(line));
    }
}

/// What a package was left without, as by `--no-deps`, it stays without. What only the new Python needs is added.
void leave_out_absent(const FormerVenv& former, const catalogue::Catalogue& catalogue, const spec::Target& target,
                      Request& request) {
    for (const env::Distribution& it : former.installed.distributions) {
        const auto series = spec::Version::parse(series_of(it));
        const spec::Target old = series ? target.with(*series, std::nullopt) : target;
        std::vector<spec::PackageName> extras;
        for (const spec::UserRequirement& line : lines_asked(it, former.state)) {
            base::add_each_once(extras, line.extras);
        }
        for (const spec::Requirement& need : it.metadata.requirements) {
            // The parts of a torch follow its build.
            if (former.installed.find(need.name) == nullptr && !catalogue.is_exclusive(it.name()) &&
                need.marker.applies(old.markers(), extras)) {
                request.goal.scoped_overrides.exclusions[{it.name(), std::nullopt}].insert(need.name);
            }
        }
    }
}

} // namespace

env::Environment FormerVenv::environment_of(const base::Path& venv, const env::Interpreter& interpreter) {
    env::Environment environment = env::planned_venv(interpreter, venv, {});
    if (const std::vector<base::Path> sites = env::venv_sites(venv); !sites.empty()) {
        environment.scheme.purelib = environment.scheme.platlib = sites.back();
    }
    environment.sees_interpreters = false;
    return environment;
}

FormerVenv FormerVenv::read(const base::Path& venv, const env::Interpreter& interpreter) {
    std::map<spec::PackageName, env::Distribution> present;
    for (const base::Path& site : env::venv_sites(venv)) {
        for (env::Distribution& it :
             env::Installed::scan(env::Environment::in_folder(interpreter, site)).distributions) {
            present.insert_or_assign(it.name(), it);
        }
    }
    FormerVenv former{environment_of(venv, interpreter), {}, env::State::of_venv(venv)};
    for (auto& [name, it] : present) {
        former.installed.distributions.push_back(std::move(it));
    }
    return former;
}

void FormerVenv::add_inherited(const wheel::Cache& cache) try {
    const auto config = env::VenvConfig::read(environment.root());
    has_lost_inherited = config && config->is_true("include-system-site-packages");
    const auto python = env::python_in(environment.root());
    if (!python) {
        return;
    }
    const env::Interpreter own = env::Interpreter::query(*python, cache);
    const env::Installed seen = env::Installed::scan(env::Environment::of(own));
    Reach reach(seen, own.target);
    for (const env::Distribution& it : seen.distributions) {
        if (!it.inherited || state.requested.contains(it.name())) {
            reach.add(it);
        }
    }
    std::vector<env::Distribution> all = installed.distributions;
    std::ranges::copy_if(seen.distributions, std::back_inserter(all), [&](const env::Distribution& it) {
        return it.inherited && reach.has(it.name()) && installed.find(it.name()) == nullptr;
    });
    std::ranges::sort(all, {}, &env::Distribution::name);
    installed.distributions = std::move(all);
    has_lost_inherited = false;
} catch (const base::Error&) {
    // A Python that does not start has taken its packages with it.
    base::throw_if_interrupted();
}

Request FormerVenv::request_again(const Context& context, Request settings, const spec::Target& target) const {
    Request request = std::move(settings);
    const catalogue::Catalogue& catalogue = context.catalogue();
    request.goal.preferences_are_moved = true;
    Reach reach(installed, target);
    env::Names needed;
    for (const env::Distribution& it : installed.distributions) {
        std::ranges::for_each(reach.needs_of(it), [&](const env::Distribution* each) { needed.insert(each->name()); });
    }
    for (const env::Distribution& it : installed.distributions) {
        const spec::PackageName& name = it.name();
        const auto source = source_for(it, target);
        const bool has_hashes = !source && !choice_of(it, state).hashes.empty();
        std::vector<spec::UserRequirement> lines = lines_asked(it, state);
        const bool follows_another = it.satisfied_by || (catalogue.is_exclusive(name) && name != env::torch_name() &&
                                                         !catalogue.is_built_with_torch(name));
        const bool is_renewed = !source && lines.empty() && !state.holds.contains(name) &&
                                base::has(all_seeds, name.to_string()) &&
                                series_of(it) != target.markers().python_version;
        if (!source && !it.satisfied_by) {
            doubt_source(it, catalogue, request.goal);
        }
        // Only its label says which build a torch from a file was.
        if (const auto toolkit = catalogue::Toolkit::of(it.version());
            toolkit && name == env::torch_name() && it.direct_url && !source && request.goal.gpu.empty()) {
            request.goal.gpu = toolkit->label;
        }
        if (is_renewed) {
            lines.push_back(newest_with_modules_of(it, catalogue));
        } else if (source) {
            std::ranges::for_each(lines, [](spec::UserRequirement& line) { line.specifier = {}; });
            lines.push_back({.name = name, .source = source});
        } else if (has_hashes && !follows_another) {
            lines.push_back({.name = name, .specifier = spec::SpecifierSet::pin(it.version())});
        } else if (lines.empty() && !needed.contains(name) && !follows_another) {
            lines.push_back({.name = name});
        }
        if (!lines.empty() || follows_another) {
            reach.add(it);
        }
        std::ranges::move(lines, std::back_inserter(request.goal.requirements));
        if (!is_renewed) {
            request.goal.preferences.emplace(name, it.version());
        }
        if (state.holds.contains(name)) {
            request.goal.constraints.emplace_back(
                spec::UserRequirement{.name = name, .specifier = spec::SpecifierSet::pin(it.version())});
        }
    }
    // These only need each other.
    for (const env::Distribution& it : installed.distributions) {
        if (reach.add(it)) {
            request.goal.requirements.emplace_back(spec::UserRequirement{.name = it.name()});
        }
    }
    override_unmet(*this, target, request);
    if (!has_lost_inherited) {
        leave_out_absent(*this, catalogue, target, request);
    }
    request = with_index_pins(context, std::move(request), installed, state);
    // They are read from files that are about to move.
    const auto pins = std::make_shared<std::map<spec::PackageName, std::optional<resolver::IndexPin>>>();
    for (const env::Distribution& it : installed.distributions) {
        pins->emplace(it.name(), request.goal.index_pin(it.name(), std::nullopt));
    }
    // A sync follows, which may not want them. But to do without a private one would leave its name to a stranger.
    for (Demand& line : request.goal.requirements) {
        const auto pin = pins->find(*line.name);
        if (request.goal.mends && !line.source && !catalogue.is_exclusive(*line.name) &&
            !state.holds.contains(*line.name) &&
            (pin == pins->end() || !pin->second || !(pin->second->adds_home || pin->second->error))) {
            line.strength = {Rank::Plugin, false, true};
        }
    }
    request.goal.index_pin = [pins, others = std::move(request.goal.index_pin)](
                                 const spec::PackageName& name, const std::optional<index::Location>& home) {
        return pins->contains(name) ? pins->at(name) : others(name, home);
    };
    return request;
}

} // namespace rwheel::ops
