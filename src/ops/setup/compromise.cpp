#include "ops/setup/compromise.h"

#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "ops/build/source.h"
#include "ops/install/trial.h"
#include "ops/setup/plugin_sources.h"

#include <algorithm>
#include <span>

namespace rwheel::ops {
namespace {

using Line = spec::UserRequirement;
using Lines = std::vector<Line>;

struct Obstacle {
    base::Error error;
    /// The requirements that it rests on.
    std::vector<resolver::Edge> edges;
    /// Nothing is wrong, but that only a build can tell.
    bool is_deferred = false;
};

class Negotiation {
public:
    Negotiation(LockedEnvironment& place, const Needs& needs, const Examination& examination, const Failures& failures)
        : place_(place), needs_(needs), examination_(examination), failures_(failures),
          result_{needs.request, examination.repair, needs.findings} {}

    /// The `deferred` lines are only told.
    Compromise run(Lines deferred) {
        deferred_ = std::move(deferred);
        Lines met;
        Lines unmet;
        Lines sources;
        for (const Line& line : needs_.optional) {
            (is_met_now(line) ? met : line.source ? sources : unmet).push_back(line);
        }
        start();
        Lines cure = examination_.revealed_cure().wanted.requirements;
        const auto trades = std::ranges::stable_partition(cure, [&](const Line& it) { return is_broken(*it.name); });
        add({cure.begin(), trades.begin()});
        guards_installed_ = true;
        add(trades);
        keep_edits();
        add(met);
        add(unmet);
        // Last, as each attempt fetches those that came before it.
        for (const Line& line : sources) {
            add({&line, 1});
        }
        tell_unmet();
        return std::move(result_);
    }

    /// Of the lines that fit.
    [[nodiscard]] const resolver::Resolution& solution() const { return solution_; }

private:
    /// If not, it only has an unmet requirement, which is no reason to leave another package's unmet instead.
    [[nodiscard]] bool is_broken(const spec::PackageName& name) const {
        return place_.context.catalogue().is_exclusive(name) || examination_.cure.reinstall.names.contains(name) ||
               examination_.repair.imports.contains(name) || examination_.repair.casualties.contains(name);
    }

    [[nodiscard]] bool is_met_now(const Line& line) const {
        return is_met(line, place_.installed, place_.environment.interpreter.target) && !has_other_hash(line, place_);
    }

    void keep_edits() {
        for (const spec::PackageName& name : examination_.edited) {
            const resolver::ResolvedPackage* package = solution_.find(name);
            if (package == nullptr || !package->artifact) {
                result_.request.wanted.constraints.push_back(
                    {.name = name, .specifier = spec::SpecifierSet::pin(place_.installed.find(name)->version())});
            }
        }
    }

    /// The cure keeps torch as it is, which only the application may overrule.
    void start() {
        result_.request.known_code = examination_.cure.known_code;
        result_.request.gpu = examination_.cure.gpu.empty() ? result_.request.gpu : examination_.cure.gpu;
        Request free = result_.request;
        std::ranges::copy(examination_.cure.wanted.constraints, std::back_inserter(result_.request.wanted.constraints));
        if (!obstacle_to(result_.request)) {
            return;
        }
        if (const auto obstacle = obstacle_to(free)) {
            throw base::Error(obstacle->error);
        }
        result_.request = std::move(free);
    }

    std::optional<Obstacle> obstacle_to(const Request& request) try {
        const std::optional<Cure> cure = result_.cure;
        Installation installation(place_, request, cure);
        Solution solution = solve(place_.context, request, installation.environment(), installation.sources);
        check_sources(place_.context, needs_, solution.resolution);
        for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
            if (const auto failure = failures_.find(package.name().to_string());
                package.artifact && failure != failures_.end()) {
                return Obstacle{failure->second};
            }
        }
        for (const resolver::Edge& edge : solution.resolution.unmet) {
            const bool is_lost = edge.from && !place_.context.catalogue().is_exclusive(*edge.from) &&
                                 !base::has(lost_, edge.to_string());
            if (is_lost && guards_installed_) {
                return Obstacle{base::not_found(edge.to_string())};
            }
            base::add_once(lost_, edge.to_string());
        }
        solution_ = std::move(solution.resolution);
        return std::nullopt;
    } catch (const BuildDeferred& deferral) {
        if (!guards_installed_) {
            throw;
        }
        return Obstacle{.error = base::not_found(deferral.what()), .is_deferred = true};
    } catch (const resolver::NoSolution& failure) {
        return Obstacle{failure, failure.edges()};
    } catch (const base::Error& error) {
        // If it is the index that cannot be reached, no other line would fare better.
        const bool is_of_line = error.kind() == base::ErrorKind::BadInput ||
                                error.kind() == base::ErrorKind::NotFound ||
                                (error.kind() == base::ErrorKind::Network && !request.wanted.requirements.empty() &&
                                 request.wanted.requirements.back().source);
        if (!is_of_line) {
            throw;
        }
        return Obstacle{error};
    }

    std::optional<Obstacle> try_to_add(std::span<const Line> lines) {
        Request request = result_.request;
        for (const Line& line : lines) {
            request.wanted.requirements.push_back(line);
            if (line.origin.file.empty() ? examination_.cure.reinstall.names.contains(*line.name)
                                         : has_other_hash(line, place_)) {
                request.reinstall.names.insert(*line.name);
            }
        }
        auto obstacle = obstacle_to(request);
        if (!obstacle) {
            result_.request = std::move(request);
        }
        return obstacle;
    }

    /// Halves what does not fit, so that a few bad lines among hundreds take few attempts.
    void add(std::span<const Line> lines) {
        const auto obstacle = lines.empty() ? std::nullopt : try_to_add(lines);
        if (obstacle && lines.size() == 1 && obstacle->is_deferred) {
            deferred_.push_back(lines.front());
        } else if (obstacle && lines.size() == 1) {
            give_way(lines.front(), *obstacle);
        } else if (obstacle) {
            add(lines.first(lines.size() / 2));
            add(lines.subspan(lines.size() / 2));
        }
    }

    void give_way(const Line& line, const Obstacle& obstacle) {
        Line bare = line;
        bare.specifier = {};
        const bool is_loosened = may_loosen(line) && !try_to_add({&bare, 1});
        if (line.origin.file.empty()) {
            if (!is_loosened) {
                result_.cure.imports.erase(*line.name);
                result_.findings.push_back({"left-out", DoctorFinding::Severity::Manual,
                                            fmt::format("cannot mend {}: {}", *line.name, obstacle.error.message()),
                                            obstacle.error.hint()});
            }
            return;
        }
        const std::string owner = needs_.owner_of(line.origin);
        const std::string rivals = rivals_of(line, obstacle);
        DoctorFinding& finding = result_.findings.emplace_back(needs_.left_out(line, obstacle.error));
        if (!rivals.empty()) {
            finding.kind = "conflict";
            finding.text = fmt::format("{} asks for `{}`, which conflicts with {}", owner, line, rivals);
            finding.remedy = "update or disable one of them";
        }
        if (is_loosened) {
            finding.severity = DoctorFinding::Severity::Advice;
            finding.remedy = fmt::format("it gets another version; if it misbehaves, update or disable {}", owner);
        }
    }

    [[nodiscard]] std::string rivals_of(const Line& line, const Obstacle& obstacle) const {
        std::vector<std::string> rivals;
        const env::Distribution* torch = place_.installed.find(env::torch_name());
        if (torch != nullptr && line.name && place_.context.catalogue().is_exclusive(*line.name) &&
            obstacle.error.kind() == base::ErrorKind::NotFound && result_.request.gpu == needs_.request.gpu) {
            return fmt::format("the installed torch {}", torch->version());
        }
        for (const resolver::Edge& edge : obstacle.edges) {
            const spec::Requirement& asked = edge.dependency.requirement;
            if (edge.from || (edge.origin.file == line.origin.file && edge.origin.line == line.origin.line)) {
                continue;
            }
            const env::Distribution* installed = place_.installed.find(asked.name);
            if (!edge.origin.file.empty() && !needs_.owner_of(edge.origin).empty()) {
                base::add_once(rivals, fmt::format("{} (`{}`)", needs_.owner_of(edge.origin), asked));
            } else if (installed != nullptr) {
                base::add_once(rivals, fmt::format("the {} {} {}",
                                                   examination_.edited.contains(asked.name) ? "edited" : "installed",
                                                   asked.name, installed->version()));
            }
        }
        return base::join(rivals, " and ");
    }

    void tell_unmet() {
        std::map<std::string, std::vector<std::string>> lacks;
        Lines lines = result_.request.wanted.requirements;
        lines.insert(lines.end(), deferred_.begin(), deferred_.end());
        for (const Line& line : lines) {
            const env::Distribution* it = line.name ? place_.installed.find(*line.name) : nullptr;
            // A pin on the torch set may have been retargeted.
            const bool is_chosen = it != nullptr && place_.context.catalogue().is_exclusive(it->name());
            if (!line.origin.file.empty() && !is_chosen && !is_met_now(line)) {
                base::add_once(lacks[needs_.owner_of(line.origin)],
                               it == nullptr ? line.to_string()
                               : has_other_hash(line, place_)
                                   ? fmt::format("{} (it has a file with another hash)", line)
                                   : fmt::format("{} (it has {})", line, it->version()));
            }
        }
        for (const auto& [owner, lines] : lacks) {
            result_.findings.push_back({"unmet-requirement", DoctorFinding::Severity::Fixable,
                                        fmt::format("{} lacks {}", owner, base::some_of(lines, 4)), "", owner});
        }
    }

    LockedEnvironment& place_;
    const Needs& needs_;
    const Examination& examination_;
    const Failures& failures_;
    Compromise result_;
    resolver::Resolution solution_;
    Lines deferred_;
    /// The requirements of installed packages that the application and the cure leave unmet. No plug-in may add one.
    std::vector<std::string> lost_;
    bool guards_installed_ = false;
};

/// Takes out the lines of which only a build can tell, if the context defers builds, and returns them.
Lines take_deferred(const LockedEnvironment& place, Needs& needs) {
    SourceBuilder sources(place.context, place.environment.interpreter, needs.request);
    Lines deferred;
    const auto is_deferred = [&](const Line& line) {
        if (place.context.deferred_builds() == nullptr || !line.source || line.source->is_wheel() ||
            !line.marker.evaluate(place.environment.interpreter.target.markers())) {
            return false;
        }
        resolver::Artifact source = resolver::Artifact::at(*line.source);
        source.allowed_hashes = line.hashes;
        source.config_settings = line.config_settings;
        source.name = line.name;
        try {
            sources.metadata(source);
        } catch (const BuildDeferred&) {
            deferred.push_back(line);
            return true;
        } catch (const base::Error&) {
            // Solving meets it again, and tells it.
            base::throw_if_interrupted();
        }
        return false;
    };
    std::erase_if(needs.request.wanted.requirements, is_deferred);
    std::erase_if(needs.optional, is_deferred);
    for (const Line& line : deferred) {
        // What requires it must not get a package of that name from an index, even in a plan.
        if (line.name) {
            needs.request.overrides.push_back({.name = line.name, .marker = *spec::Marker::parse("os_name == ''")});
        }
    }
    return deferred;
}

/// What is needed by all but the plug-ins that have sources of their own.
resolver::Resolution solution_of_others(LockedEnvironment& place, Needs needs, Examination examination,
                                        const Failures& failures) {
    std::erase_if(needs.optional, [&](const Line& it) {
        return std::ranges::count(needs.own_sources, it.origin.file, &OwnSources::file) > 0;
    });
    // The cure may be of their packages, too.
    std::erase_if(examination.cure.wanted.requirements,
                  [&](const Line& it) { return !place.context.catalogue().is_exclusive(*it.name); });
    Negotiation negotiation(place, needs, examination, failures);
    negotiation.run({});
    return negotiation.solution();
}

} // namespace

Compromise Compromise::find(LockedEnvironment& place, Needs needs, const Examination& examination,
                            const Failures& failures) {
    const Lines deferred = take_deferred(place, needs);
    if (!needs.own_sources.empty()) {
        follow_own_sources(place, solution_of_others(place, needs, examination, failures), needs);
    }
    return Negotiation(place, needs, examination, failures).run(deferred);
}

} // namespace rwheel::ops
