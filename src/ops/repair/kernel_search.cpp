#include "ops/repair/kernel_search.h"

#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "gpu/gpu_spec.h"
#include "ops/build/toolchain.h"
#include "ops/change/solve.h"
#include "ops/records/index_pins.h"
#include "ops/repair/bisection.h"
#include "ops/repair/releases.h"
#include "resolver/lookup.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using gpu::KernelFit;
using resolver::ResolvedPackage;

/// Until one with the kernels is found.
constexpr int most_files_fetched = 10;
/// Before the search begins to skip releases.
constexpr int most_files_in_turn = 3;
/// Of torch, on other toolkits before any older release, and in all.
constexpr int most_torches_of_release = 2;
constexpr int most_torches = 4;
/// Each costs a trial.
constexpr int most_wheels_offered = 3;
constexpr int most_kernel_solves = 40;
/// A project seldom drops a vendor, so that is not worth a large download.
constexpr std::uint64_t largest_for_other_vendor = 16 << 20;

bool is_stored(const Context& context, const index::File& file) {
    return !file.url.starts_with("file:") && context.client().size_of({file}, false).is_at_hand;
}

wheel::GpuCode fetch_code(const Context& context, const resolver::Artifact& artifact) {
    return wheel::gpu_code_of(context.client().fetch_wheels({{*artifact.file, artifact.allowed_hashes}}).front());
}

bool is_wheel_of_index(const ResolvedPackage& package) {
    return package.artifact && package.artifact->is_wheel() && !package.artifact->direct;
}

/// `name`, and the device wheels that hold its kernels.
std::vector<const ResolvedPackage*> holders_of(const catalogue::Catalogue& catalogue, const spec::PackageName& name,
                                               const Solution& solution) {
    std::vector<const ResolvedPackage*> holders;
    for (const ResolvedPackage& it : solution.resolution.packages) {
        const bool is_its_device =
            catalogue.device_wheel_target(it.name()) && std::ranges::count(it.edges, name, &resolver::Edge::from) > 0;
        if (it.artifact && (it.name() == name || is_its_device)) {
            holders.push_back(&it);
        }
    }
    return holders;
}

Demand chosen_by_repair(const spec::PackageName& name, const spec::Version& version) {
    return {{.name = name, .specifier = spec::SpecifierSet::pin(version)}, Asker::Repair, "a repair has chosen it"};
}

/// The first demand that `next` leaves unmet and `before` does not; empty if there is none.
std::string cost_of(const resolver::Resolution& next, const resolver::Resolution& before) {
    const auto unmet_in = [](const resolver::Resolution& resolution) {
        std::set<std::string> texts;
        for (const resolver::Concession& it : resolution.concessions) {
            texts.insert(it.edge.to_string());
        }
        std::ranges::transform(resolution.unmet, std::inserter(texts, texts.end()), &resolver::Edge::to_string);
        return texts;
    };
    const std::set<std::string> known = unmet_in(before);
    const std::set<std::string> now = unmet_in(next);
    const auto found = std::ranges::find_if(now, [&](const std::string& it) { return !known.contains(it); });
    return now.size() > known.size() ? *found : "";
}

} // namespace

ReadSolution read_from_cache(const Context& context, Solution solution) {
    env::CodeByName code;
    for (const ResolvedPackage& it : solution.resolution.packages) {
        if (is_wheel_of_index(it) && !it.artifact->file->filename.ends_with("-any.whl") &&
            gpu::may_hold_kernels(context.catalogue(), it.name(), it.version()) &&
            is_stored(context, *it.artifact->file)) {
            code.emplace(it.name(), fetch_code(context, *it.artifact));
        }
    }
    return {std::move(solution), std::move(code)};
}

KernelSearch::KernelSearch(Installation& installation, ReadSolution start)
    : installation_(installation), context_(installation.place.context), catalogue_(context_.catalogue()),
      start_(std::move(start)), narrowed_(installation.request) {
    const Goal& goal = installation.request.goal;
    const auto has_kernels = [](const auto& it) { return !gpu::kernels_in(it.second).empty(); };
    if (!goal.broken.empty() || std::ranges::any_of(start_.code, has_kernels)) {
        cards_ = cards_for(context_, start_.solution.situation, goal.gpu)();
    }
    for (const ResolvedPackage& it : start_.solution.resolution.packages) {
        if (is_misfit(it)) {
            misfits_.insert(it.name() == env::torch_name() ? misfits_.begin() : misfits_.end(), it.name());
            lacks_.emplace(it.name(), fit_of(it.name(), start_).text);
        }
    }
}

KernelFit KernelSearch::fit_of(const spec::PackageName& name, const ReadSolution& in) const {
    const ResolvedPackage* package = in.solution.resolution.find(name);
    if (package == nullptr || !gpu::answers_for_kernels(catalogue_, name, package->version())) {
        return {};
    }
    if (!package->artifact) {
        return fit_of(*installation_.place.installed.find(name), in.solution);
    }
    wheel::GpuCode code;
    for (const ResolvedPackage* holder : holders_of(catalogue_, name, in.solution)) {
        const auto known = in.code.find(holder->name());
        if (known == in.code.end()) {
            return {};
        }
        std::ranges::copy_if(known->second, std::back_inserter(code), [&](const wheel::Binary& it) {
            return holder == package || it.path.starts_with(name.escaped() + "/");
        });
    }
    const catalogue::GpuUse use = catalogue_.gpu_use_of(name, package->version());
    return KernelFit::of(catalogue_,
                         gpu::for_torch(use, in.solution.situation, gpu::own_code(catalogue_, use, std::move(code))),
                         cards_);
}

KernelFit KernelSearch::fit_of(const env::Distribution& installed, const Solution& in) const {
    const catalogue::GpuUse use = catalogue_.gpu_use_of(installed.name(), installed.version());
    return KernelFit::of(catalogue_, gpu::for_torch(use, in.situation, env::own_code_of(catalogue_, installed)),
                         cards_);
}

bool KernelSearch::is_misfit(const ResolvedPackage& package) const {
    const spec::PackageName& name = package.name();
    if (cards_.empty() || !(package.artifact ? !package.artifact->direct || !package.artifact->is_wheel()
                                             : installation_.request.goal.broken.contains(name))) {
        return false;
    }
    const KernelFit::Kind kind = fit_of(name, start_).kind;
    // A torch for another vendor is the user's wish.
    return kind == KernelFit::Kind::OtherCards ||
           (kind == KernelFit::Kind::OtherVendor && package.requested && is_wheel_of_index(package) &&
            !catalogue_.is_exclusive(name) && !catalogue_.gpu_use_of(name, package.version()).runs_on_cpu &&
            context_.client().size_of({*package.artifact->file}, false).bytes < largest_for_other_vendor);
}

bool KernelSearch::is_cure(const spec::PackageName& name, const Cure& cure) const {
    const KernelFit::Kind kind = fit_of(name, cure.result).kind;
    // A torch that says nothing has the catalogue's word for it.
    return cure.flaw.empty() && (!cure.is_read || kind == KernelFit::Kind::Served ||
                                 (kind == KernelFit::Kind::Unknown && catalogue_.is_exclusive(name)));
}

std::string KernelSearch::flaw_of(const ResolvedPackage& package, const Solution& in) const {
    if (!package.artifact) {
        return "";
    }
    const ResolvedPackage& first = *start_.solution.resolution.find(package.name());
    // A name that the user's own folder supplies may be a stranger's on an index.
    if (first.artifact && first.index && first.index->is_flat() && package.index && !package.index->is_flat() &&
        !is_placed_by_catalogue(catalogue_, package.name())) {
        return "is from another source than " + first.version().to_string();
    }
    const catalogue::Rule* fault = catalogue_.fault_of(package.name(), package.version(), in.situation);
    return fault != nullptr ? "has a known fault: " + fault->reason : "";
}

void KernelSearch::rule_out(const spec::PackageName& name, const ReadSolution& failed, const std::string& reason) {
    const ResolvedPackage& package = *failed.solution.resolution.find(name);
    const catalogue::Situation& build = failed.solution.situation;
    Goal& goal = narrowed_.goal;
    if (catalogue_.is_exclusive(name) && build.toolkit && build.torch) {
        goal.shunned_torch.push_back({{{build.runtime},
                                       spec::SpecifierSet::pin(*build.toolkit),
                                       spec::SpecifierSet::pin(build.torch->without_local())},
                                      name == env::torch_name()
                                          ? reason
                                          : fmt::format("goes with {} {}, which {}", name, package.version(), reason)});
        // The next backend may be on another index, unless the request names one.
        const bool is_free = !package.artifact || (failed.solution.torch && !failed.solution.torch->index);
        goal.gpu = goal.gpu.empty() && is_free ? gpu::GpuSpec().to_string() : goal.gpu;
    }
    if (package.artifact) {
        goal.exclusions.push_back(
            {name, spec::SpecifierSet::pin(package.version()), reason, {}, package.artifact->file->url});
    } else {
        goal.reinstall.names.insert(name);
    }
}

/// Nothing if there is none that keeps all that the first does.
std::optional<Solution> KernelSearch::solve_for(const spec::PackageName& name, Request request, bool frees_torch) {
    const resolver::Resolution& first = start_.solution.resolution;
    EnvironmentState environment = installation_.environment();
    const ResolvedPackage* torch = first.find(env::torch_name());
    const bool moves_torch =
        frees_torch || name == env::torch_name() || (catalogue_.is_exclusive(name) && torch && torch->artifact);
    const auto prefer = [&](const auto& it) {
        if (!moves_torch && it.name() != name) {
            environment.preferences.emplace(it.name(), it.version());
        }
    };
    std::ranges::for_each(first.packages, prefer);
    std::ranges::for_each(installation_.place.installed.distributions, prefer);
    if (torch != nullptr && !moves_torch) {
        environment.constraints.push_back(chosen_by_repair(torch->name(), torch->version()));
    }
    // A cure pins a damaged package only to get its files back.
    for (Demand& line : request.goal.requirements) {
        line.specifier = line.asker == Asker::Doctor && line.name == name ? spec::SpecifierSet() : line.specifier;
    }
    std::string obstacle;
    try {
        base::Reporter silent;
        Solution next = solve(context_.reporting_to(silent), request, environment, installation_.sources);
        const ResolvedPackage* package = next.resolution.find(name);
        const bool is_unasked_prerelease = package != nullptr && package->version().is_prerelease() &&
                                           !first.find(name)->version().is_prerelease() &&
                                           request.options.prereleases.of(name) != spec::Prereleases::Allowed;
        const auto is_from_vendor = [](const Solution& it) { return it.torch && it.torch->index; };
        // A pin without a label lets in the builds with one.
        const bool has_wrong_torch =
            next.new_torch() != nullptr &&
            (moves_torch ? is_from_vendor(start_.solution) && !is_from_vendor(next)
                         : torch != nullptr && next.new_torch()->version() != torch->version());
        obstacle = package != nullptr ? cost_of(next.resolution, first) : "";
        if (obstacle.empty() && package != nullptr && !is_unasked_prerelease && !has_wrong_torch &&
            next.situation.runtime == start_.solution.situation.runtime) {
            return next;
        }
    } catch (const resolver::NoSolution& proof) {
        const auto& edges = proof.edges();
        const auto limit = std::ranges::find_if(edges, [&](const resolver::Edge& it) {
            return it.asker == Asker::Hold ||
                   (it.name() == name && it.asker != Asker::Repair && !it.specifier().empty());
        });
        const auto need = std::ranges::find_if(edges, [&](const resolver::Edge& it) {
            return it.from == name && it.name() == env::torch_name() && !it.specifier().empty();
        });
        obstacle = need != edges.end() && !moves_torch ? need->to_string() + ", and torch is to stay"
                   : limit != edges.end()              ? limit->to_string()
                                                       : "";
    } catch (const base::Error& error) {
        const auto version = resolver::version_in(base::url_filename(error.withheld_url), name);
        if (!version || ++files_fetched_ > most_files_fetched) {
            throw;
        }
        for (Goal* goal : {&request.goal, &narrowed_.goal}) {
            goal->exclusions.push_back({name, spec::SpecifierSet::pin(*version), "could not be fetched"});
        }
        return solve_for(name, std::move(request), frees_torch);
    }
    obstacle_ = !obstacle.empty() ? "no other can be taken, as " + obstacle : obstacle_;
    return std::nullopt;
}

/// The obstacle to tell of stays the one that the wheels met.
std::optional<Solution> KernelSearch::solve_aside(const spec::PackageName& name, const Request& request,
                                                  bool frees_torch) {
    const std::string among_wheels = obstacle_;
    auto solution = solve_for(name, request, frees_torch);
    obstacle_ = among_wheels;
    return solution;
}

std::optional<KernelSearch::Cure> KernelSearch::read(const spec::PackageName& name, const Request& request) {
    auto solution = solve_for(name, request);
    if (!solution) {
        return std::nullopt;
    }
    Cure next{request, {std::move(*solution)}};
    const Solution& found = next.result.solution;
    if (next.flaw = flaw_of(*found.resolution.find(name), found); !next.flaw.empty()) {
        return next;
    }
    for (const ResolvedPackage* holder : holders_of(catalogue_, name, found)) {
        const bool is_at_hand = is_stored(context_, *holder->artifact->file);
        if (installation_.place.options.dry_run && !is_at_hand) {
            next.is_read = false;
            break;
        }
        const bool is_other = holder->version() != start_.solution.resolution.find(name)->version() ||
                              start_.solution.resolution.find(name)->artifact;
        if (holder->name() == name && is_other && files_read_.insert(holder->artifact->file->url).second) {
            context_.reporter().step(fmt::format("Looking for kernels in {} {}", name, holder->version()));
            files_fetched_ += is_at_hand ? 0 : 1;
        }
        try {
            next.result.code.emplace(holder->name(), fetch_code(context_, *holder->artifact));
        } catch (const base::Error& error) {
            if (error.withheld_url.empty() && error.kind() != base::ErrorKind::BadInput) {
                throw;
            }
            context_.reporter().note(fmt::format("passing over {} {}: {}", name, holder->version(), error.message()));
            next.flaw = "could not be fetched";
            break;
        }
        if (!files_read_.empty()) {
            obstacle_ =
                fmt::format("the search read {} of it in vain", base::counted(files_read_.size(), "other wheel"));
        }
    }
    return next;
}

/// A toolkit drops cards more often than a release does, so the same release on another comes first.
std::optional<KernelSearch::Cure> KernelSearch::read_for_torch(const spec::PackageName& name,
                                                               const spec::Version& failed) {
    const auto limited = [&](std::string_view relation) {
        Request request = narrowed_;
        request.goal.constraints.push_back(chosen_by_repair(name, failed));
        request.goal.constraints.back().specifier = *spec::SpecifierSet::parse(fmt::format("{}{}", relation, failed));
        return read(name, request);
    };
    auto next = torches_of_release_++ < most_torches_of_release ? limited(">=") : std::nullopt;
    return next ? std::move(next) : limited("<");
}

std::optional<KernelSearch::Cure> KernelSearch::next_cure(const spec::PackageName& name) {
    for (const ResolvedPackage& it : start_.solution.resolution.packages) {
        if (wheels_offered_ == 0 && fit_of(it.name(), start_).lacks_kernels()) {
            without_kernels_.insert(it.name());
        }
    }
    // What is tied to one file can at most be built again.
    if (const auto& file = start_.solution.resolution.find(name)->artifact;
        !installation_.may_repair() || (file && file->direct)) {
        return file && !file->is_wheel() && !std::exchange(has_offered_build_, true) ? by_building(name) : std::nullopt;
    }
    const env::Distribution* installed = installation_.place.installed.find(name);
    std::optional<Cure> wheel = wheels_offered_ < most_wheels_offered ? among_wheels(name) : std::nullopt;
    const bool is_no_gain =
        wheel && installed != nullptr &&
        wheel->result.solution.resolution.find(name)->version().without_local() <= installed->version().without_local();
    if ((!wheel || is_no_gain) && !std::exchange(has_offered_stay_, true)) {
        if (auto kept = by_staying(name)) {
            return kept;
        }
    }
    wheels_offered_ = wheel ? wheels_offered_ + 1 : most_wheels_offered;
    if (wheel) {
        has_offered_stay_ = has_offered_stay_ || !wheel->result.solution.resolution.find(name)->artifact;
        rule_out(name, wheel->result, "has the kernels, but failed its checks");
        return wheel;
    }
    return std::exchange(has_offered_build_, true) ? std::nullopt : by_building(name);
}

std::optional<KernelSearch::Cure> KernelSearch::by_staying(const spec::PackageName& name) {
    const env::Distribution* installed = installation_.place.installed.find(name);
    if (installed == nullptr || fit_of(*installed, start_.solution).kind != KernelFit::Kind::Served) {
        return std::nullopt;
    }
    Request request = installation_.request;
    request.goal.constraints.push_back(chosen_by_repair(name, installed->version()));
    auto solution = solve_aside(name, request);
    const auto stays = [&] { return solution && !solution->resolution.find(name)->artifact; };
    // It may be leaving only because torch is upgraded.
    const env::Distribution* torch = installation_.place.installed.find(env::torch_name());
    if (!stays() && torch != nullptr && start_.solution.new_torch() != nullptr) {
        request.goal.requirements.push_back(chosen_by_repair(name, installed->version()));
        request.goal.constraints.push_back(chosen_by_repair(torch->name(), torch->version()));
        solution = solve_aside(name, request, true);
    }
    if (!stays()) {
        return std::nullopt;
    }
    return Cure{std::move(request), {std::move(*solution)}};
}

std::optional<KernelSearch::Cure> KernelSearch::among_wheels(const spec::PackageName& name) try {
    if (!narrowed_.options.formats.allows_wheel(name)) {
        return std::nullopt;
    }
    if (const std::string other =
            catalogue_.gpu_use_of(name, start_.solution.resolution.find(name)->version()).for_older_cards;
        !other.empty() && fit_of(name, start_).kind == KernelFit::Kind::OtherCards) {
        obstacle_ = fmt::format("all its releases are for one toolkit; try {} in its place", other);
        return std::nullopt;
    }
    narrowed_.options.formats.only_binary(name.to_string());
    const bool is_of_torch = catalogue_.is_exclusive(name);
    const bool is_for_other_vendor = fit_of(name, start_).kind == KernelFit::Kind::OtherVendor;
    rule_out(name, start_, lack_of(name));
    ReadSolution failed = start_;
    for (int turn = 0; turn < (is_for_other_vendor ? 1 : is_of_torch ? most_torches : most_files_in_turn); ++turn) {
        auto next = is_of_torch ? read_for_torch(name, failed.solution.resolution.find(name)->version().without_local())
                                : read(name, narrowed_);
        if (!next || is_cure(name, *next)) {
            return next;
        }
        if (!next->result.solution.resolution.find(name)->artifact) {
            return std::nullopt;
        }
        const KernelFit fit = fit_of(name, next->result);
        failed = std::move(next->result);
        rule_out(name, failed, !next->flaw.empty() ? next->flaw : fit.lacks_kernels() ? fit.text : "has no GPU code");
    }
    // A run that ends in one with no GPU code has reached the time before the project had any.
    return is_for_other_vendor || is_of_torch || !fit_of(name, failed).lacks_kernels()
               ? std::nullopt
               : among_older(name, failed.solution);
} catch (const base::Error& error) {
    base::throw_if_interrupted();
    if (error.kind() == base::ErrorKind::Network) {
        context_.note_outage();
    }
    obstacle_ = "other wheels could not be read: " + error.message();
    return std::nullopt;
}

std::optional<KernelSearch::Cure> KernelSearch::among_older(const spec::PackageName& name, const Solution& failed) {
    const spec::Version last = failed.resolution.find(name)->version().without_local();
    std::vector<spec::Version> versions;
    ReleaseLists releases(installation_);
    for (const DatedRelease& it : releases.of(name, failed)) {
        if (it.is_usable && !it.may_need_compiler && it.version < last) {
            versions.push_back(it.version);
        }
    }
    versions.push_back(last);
    Bisection bisection(versions, {.current = versions.size() - 1, .patience = most_kernel_solves});
    std::optional<Cure> best;
    int solves = 0;
    for (auto place = bisection.next();
         place && (best || files_fetched_ < most_files_fetched) && ++solves <= most_kernel_solves;
         place = bisection.next()) {
        Request older = narrowed_;
        older.goal.exclusions.push_back(
            {name, *spec::SpecifierSet::parse(fmt::format(">{},<{}", versions[*place], last)),
             fmt::format("is later than the last that was found with kernels for {}", base::join(cards_, " or "))});
        auto next = read(name, older);
        const bool is_it = next && next->flaw.empty() &&
                           next->result.solution.resolution.find(name)->version().without_local() == versions[*place];
        const bool works = is_it && is_cure(name, *next);
        bisection.record(*place, works   ? Bisection::Outcome::Works
                                 : is_it ? Bisection::Outcome::Fails
                                         : Bisection::Outcome::Unavailable);
        if (works) {
            best = std::move(next);
        }
        if (best && !best->is_read) {
            break;
        }
    }
    return best;
}

std::optional<KernelSearch::Cure> KernelSearch::by_building(const spec::PackageName& name) try {
    Request request = installation_.request;
    if (catalogue_.is_exclusive(name) || fit_of(name, start_).kind == KernelFit::Kind::OtherVendor ||
        !request.options.formats.allows_source(name) || !can_compile_for(catalogue_, cards_.front())) {
        return std::nullopt;
    }
    request.options.formats.no_binary(name.to_string());
    request.options.build.cards[name] = cards_;
    request.goal.reinstall.names.insert(name);
    request.goal.constraints.push_back(
        chosen_by_repair(name, start_.solution.resolution.find(name)->version().without_local()));
    auto solution = solve_aside(name, request);
    return solution ? std::optional(Cure{std::move(request), {std::move(*solution)}, false}) : std::nullopt;
} catch (const base::Error& error) {
    base::throw_if_interrupted();
    context_.reporter().detail(fmt::format("{} cannot be built: {}", name, error.message()));
    return std::nullopt;
}

} // namespace rwheel::ops
