#include "backend/solve/solve.h"

#include "backend/builds.h"
#include "backend/explain/messages.h"
#include "backend/extensions/torch_search.h"
#include "backend/relax.h"
#include "backend/solve/other_toolkit.h"
#include "backend/solve/policy.h"
#include "backend/solve/variants.h"
#include "backend/solve/wishes.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/url_text.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>
#include <list>
#include <ranges>
#include <variant>

namespace rwheel::backend {
namespace {

using SharedDecision = std::shared_ptr<const Decision>;

// The steps on the solver's agenda. An `Attempt` is one too.

/// Reads the request afresh.
struct Start {};
struct Decide {
    /// The first attempt's solution, which stands if the installed torch does.
    std::optional<Solution> without_backend;
};
/// Asks a candidate's index which backends it has.
struct List {
    SharedDecision decision;
    Candidate candidate;
};
/// What an attempt found, unless a better one has come of it first.
struct Accept {
    Attempt attempt;
    Attempt::Result result;
};
/// Looks for what `--retarget` could take, once all of a decision's candidates have failed.
struct FindNearest {
    SharedDecision failed;
};
struct Search {
    SharedDecision decision;
    TorchSearch search;
};
using Step = std::variant<Start, Decide, Search, List, Attempt, Accept, FindNearest>;

/// More failures than these mean that the trouble is not torch's version, or not one file.
constexpr std::size_t most_nearest = 12;
constexpr std::size_t most_withheld = 3;
/// Releases that name URLs can displace each other, but not for long.
constexpr int most_starts = 8;

/// Smaller is nearer: the same release, else the next newer, else the next older.
auto distance(const std::optional<spec::Version>& wanted, const spec::Version& offered) {
    const auto series = [](const spec::Version& it) {
        return static_cast<std::int64_t>((it.release_at(0) * 1000) + it.release_at(1));
    };
    const std::int64_t gap = wanted ? series(offered) - series(*wanted) : 0;
    return std::tuple(gap < 0, std::abs(gap), wanted && wanted->base_version() != offered.base_version());
}

Memory next_memory(const Inputs& inputs, const Attempt& attempt, const Solution& solution) {
    const Decision& decision = *attempt.decision;
    const auto& index = attempt.backend->index;
    Memory memory = inputs.torch.memory;
    memory.retarget = inputs.may_retarget();
    const resolver::ResolvedPackage* torch = solution.resolution.find(torch_name());
    if (torch && torch->artifact) {
        memory.mirror_is_flat = index && index->is_flat && !index->entry->flat;
        memory.mirror =
            memory.mirror_is_flat || (index && !index->mirror.empty()) ? base::concealed(index->place()) : "";
    }
    if (torch && (torch->artifact || !decision.replaced.empty())) {
        memory.torch = torch->version().to_string();
        memory.index = index ? index->url : "";
        memory.replaced = decision.replaced;
    }
    for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
        if (decision.inputs.is_unpinned(package.metadata)) {
            base::add_once(memory.unpinned, fmt::format("{}=={}", package.name(), package.version()));
        }
    }
    // A guess at the origin of another tool's torch is not worth remembering.
    if (torch && !memory.torch.empty() && decision.gpu && (torch->artifact || decision.gpu_is_new)) {
        memory.gpu = attempt.backend->only_if == Candidate::Condition::APackagePinsTorch ? default_gpu : *decision.gpu;
        memory.targets = decision.hardware.targets_for(solution.situation.runtime);
    }
    return memory;
}

class Solver {
public:
    Solver(const Goal& goal, const Options& options, const EnvironmentState& environment, const Services& services)
        : goal_(goal), options_(options), environment_(environment), services_(services),
          catalogue_(services.catalogue), installed_(InstalledTorch::read(catalogue_, environment)) {
        std::ranges::copy_if(installed_.origins, std::back_inserter(mirrors_),
                             [](const gpu::VendorIndex& it) { return !it.mirror.empty(); });
    }

    /// Every retry goes through here. A step that cannot finish the job puts what is to be tried next on the agenda.
    Solution run() {
        for (agenda_.emplace_back(Start{}); !agenda_.empty();) {
            Step step = std::move(agenda_.front());
            agenda_.pop_front();
            std::visit([&](auto& each) { take(std::move(each)); }, step);
            if (solution_) {
                return std::move(*solution_);
            }
        }
        fail(std::nullopt);
    }

private:
    void take(Start /*step*/) {
        if (++starts_ > most_starts) {
            throw base::not_found(
                "the releases that could be chosen name different files of torch, and none can have its own",
                "pin the package that names torch by URL");
        }
        agenda_.clear();
        messages_.clear();
        best_.reset();
        Goal goal = goal_;
        std::ranges::copy(url_dependencies_, std::back_inserter(goal.constraints));
        inputs_.emplace(catalogue_, environment_, installed_, options_, std::move(goal), mirrors_);
        if (!environment_.state.holds.empty()) {
            inputs_->pursue(under_holds(*inputs_, messages_));
        }
        if (inputs_->may_retarget() && inputs_->asked.requires_torch_set) {
            leave_out_libraries();
        }
        if (inputs_->asked.requires_torch_set) {
            choose_backend(std::nullopt);
        } else {
            agenda_.emplace_back(Attempt{std::make_shared<Decision>(Decision{*inputs_})});
        }
    }

    /// A frozen environment lists the libraries that its torch brought.
    void leave_out_libraries() {
        const catalogue::Runtime runtime = hardware_of(*inputs_, services_.machine(false)).runtime;
        if (lacks_library_ || runtime != catalogue::Runtime::Cpu) {
            inputs_->pursue(
                without_torchs_libraries(*inputs_, lacks_library_ ? std::nullopt : std::optional(runtime), messages_));
        }
    }

    /// False unless the proof is only that one of those libraries cannot be had.
    bool after_lack_of_library(const resolver::NoSolution& proof) {
        std::vector<Message> unheard;
        const Goal rest = without_torchs_libraries(*inputs_, std::nullopt, unheard);
        const auto is_left_out = [&](const spec::PackageName& name) {
            return inputs_->asked.about(name).required &&
                   std::ranges::count(rest.requirements, name, &Demand::name) == 0;
        };
        if (!inputs_->asked.requires_torch_set || proof.packages().size() != 1 ||
            !is_left_out(*proof.packages().begin())) {
            return false;
        }
        if (!inputs_->may_retarget()) {
            throw proof.told_as(proof.with_hint(
                "it is a library that torch brings where it needs it; add `--retarget` to leave out such lines"));
        }
        lacks_library_ = true;
        agenda_.emplace_front(Start{});
        return true;
    }

    void choose_backend(std::optional<Solution> without_backend) {
        if (!find_mirrors()) {
            inputs_->pursue(with_named_builds(*inputs_, services_.client));
            plan(decided(decide_as_before, *inputs_));
            agenda_.emplace_back(Decide{std::move(without_backend)});
        }
    }

    /// Starts again if an index of the request turns out to be a vendor's.
    bool find_mirrors() {
        const std::size_t known = mirrors_.size();
        for (const std::string& url : options_.index_options()) {
            const auto folder = pytorch::possible_original(catalogue_, url);
            const auto is_it = [&](const gpu::VendorIndex& named) { return named.mirror == folder->mirror; };
            if (folder && std::ranges::none_of(inputs_->asked.named, is_it) && examined_.insert(url).second) {
                if (const auto mirror = pytorch::find_layout(*folder, services_.client)) {
                    mirrors_.push_back(*mirror);
                }
            }
        }
        if (mirrors_.size() > known) {
            agenda_.emplace_front(Start{});
        }
        return mirrors_.size() > known;
    }

    SharedDecision decided(Decision (*rule)(const Inputs&, const Gpus&), const Inputs& inputs) {
        auto decision = std::make_shared<const Decision>(rule(inputs, {services_.machine(false), false}));
        return decision->needs_drivers ? std::make_shared<const Decision>(rule(inputs, {services_.machine(true), true}))
                                       : decision;
    }

    void plan(const SharedDecision& decision) {
        for (const Candidate& candidate : decision->candidates) {
            agenda_.emplace_back(List{decision, candidate});
        }
    }

    /// The folders that PyTorch has added since the catalogue was written come before the first of their entry if
    /// they have the newest torch, and else after the last. If true, `step` is back on the agenda among them.
    bool adds_later_folders(const List& step) {
        const auto& index = step.candidate.index;
        const bool is_ranked = index && !step.candidate.keeps_torch && step.candidate.check == HardwareCheck::Kernels &&
                               !base::has(inputs_->asked.named, *index) && index->mirror.empty();
        if (!is_ranked || !index->entry->takes_later_toolkits || !listed_entries_.insert(index->entry).second) {
            return false;
        }
        services_.client.prefetch_page(location_of(*index), torch_name());
        agenda_.emplace_front(step);
        const auto is_of_others = [&](const Step& it) {
            const List* list = std::get_if<List>(&it);
            return list == nullptr || !list->candidate.index || list->candidate.index->entry != index->entry;
        };
        const auto after = std::ranges::find_if(agenda_, is_of_others);
        for (const pytorch::LaterFolder& it : pytorch::later_folders(*index->entry, services_.client)) {
            List later = step;
            later.candidate.index = it.index;
            agenda_.insert(it.has_newest_torch ? agenda_.begin() : after, std::move(later));
        }
        return true;
    }

    void take(Decide step) {
        const SharedDecision decision = decided(decide, *inputs_);
        if (step.without_backend && decision->candidates.front().keeps_torch) {
            finish(std::move(*step.without_backend), installed_situation(*inputs_));
            return;
        }
        failures_ = {};
        best_.reset();
        listed_entries_.clear();
        wanted_extensions_.merge(requested_extensions(decision->inputs));
        if (!wanted_extensions_.empty() && !decision->candidates.empty() && !decision->candidates.front().keeps_torch) {
            agenda_.emplace_back(Search{decision, {decision, {wanted_extensions_.begin(), wanted_extensions_.end()}}});
        }
        plan(decision);
        agenda_.emplace_back(FindNearest{decision});
    }

    void take(Search step) {
        auto attempt =
            step.search.next(services_, [&](const Candidate& it) { return backends_of(*step.decision, it); });
        if (attempt) {
            agenda_.emplace_front(std::move(step));
            agenda_.emplace_front(std::move(*attempt));
        }
    }

    /// Decides again, with a search for these too. False if that has been done, or if torch is to stay.
    bool searches_for(const std::vector<spec::PackageName>& extensions, const Attempt& attempt) {
        const std::size_t known = wanted_extensions_.size();
        if (attempt.backend && !attempt.backend->keeps_torch && !failed_) {
            wanted_extensions_.insert(extensions.begin(), extensions.end());
        }
        if (wanted_extensions_.size() > known) {
            agenda_.clear();
            choose_backend(std::nullopt);
        }
        return wanted_extensions_.size() > known;
    }

    /// False unless the failure is for want of an extension's build.
    bool after_lack_of_build(const Attempt& attempt, const Attempt::Failure& failure) {
        if (failure.left_behind) {
            if (!attempt.decision->inputs.upgrades_torch() || !searches_for({*failure.left_behind}, attempt)) {
                Attempt next = attempt;
                next.adjustments.stranded.insert(*failure.left_behind);
                agenda_.emplace_front(std::move(next));
            }
            return true;
        }
        if (!attempt.is_for.empty() || (failure.extension && searches_for({failure.extension->first}, attempt))) {
            return true;
        }
        // Only a requirement on torch moves one that is there, and the search has tried all others.
        // A build on an index that the user named may have its own torch there.
        const bool may_bring_torch = std::ranges::any_of(failure.proof.edges(), [&](const resolver::Edge& it) {
            return it.asker == Asker::Catalogue && failure.extension && it.name() == failure.extension->first;
        });
        if (failure.extension && !failed_ && !may_bring_torch && !failure.proof.packages().contains(torch_name()) &&
            (attempt.backend ? attempt.backend->torch.has_value()
                             : !is_steered(catalogue_, failure.extension->first))) {
            throw resolver::NoSolution(failure.extension->second);
        }
        return false;
    }

    void take(const List& step) {
        if (best_ && (step.candidate.is_fallback || step.candidate.only_if != Candidate::Condition::None)) {
            return;
        }
        if (adds_later_folders(step)) {
            return;
        }
        const bool vendor_answered = !failures_.tried.empty() && failures_.outages.empty();
        if (step.candidate.only_if != Candidate::Condition::VendorsAreDown || !vendor_answered) {
            std::vector<Backend> backends = backends_of(*step.decision, step.candidate);
            if (step.decision->names_cpu && step.candidate.is_fallback && vendor_answered &&
                failures_.without_torch.empty()) {
                std::erase_if(backends, [&](const Backend& it) {
                    return it.situation(*step.decision).runtime != catalogue::Runtime::Cpu;
                });
            }
            for (Backend& backend : std::views::reverse(backends)) {
                agenda_.emplace_front(Attempt{step.decision, std::move(backend)});
            }
        }
    }

    std::vector<Backend> backends_of(const Decision& decision, const Candidate& candidate) {
        const bool needs_listing = !candidate.keeps_torch && !decision.inputs.asked.about(torch_name()).by_url;
        if (candidate.index && (is_down(*candidate.index) || (needs_listing && note_outage(*candidate.index)))) {
            return {};
        }
        return list_backends(decision, candidate, services_.client);
    }

    void take(Attempt attempt) {
        try {
            auto outcome = attempt.run(services_, best_ ? best_->wishes : Demands());
            if (const auto* failure = std::get_if<Attempt::Failure>(&outcome)) {
                if (best_) {
                    return;
                }
                const bool is_before_backend =
                    !attempt.backend && failure->left_behind && is_steered(catalogue_, *failure->left_behind);
                if (is_before_backend || !after_lack_of_build(attempt, *failure)) {
                    after_conflict(std::move(attempt), failure->proof);
                }
                return;
            }
            auto& result = std::get<Attempt::Result>(outcome);
            if (result.has_other_torch) {
                attempt.adjustments.torch = result.situation.torch;
                attempt.adjustments.torch_limit = spec::SpecifierSet::pin(*result.situation.torch);
                attempt.adjustments.stranded.clear();
                agenda_.emplace_front(std::move(attempt));
                return;
            }
            if (result.solution.new_torch()) {
                result.solution.measure(services_.client, inputs_->looks_at_files());
            }
            follow_up(std::move(attempt), std::move(result));
        } catch (const base::Error& error) {
            if (best_ && error.kind() != base::ErrorKind::Interrupted) {
                return;
            }
            if (error.kind() != base::ErrorKind::Network || !attempt.backend || !attempt.backend->index ||
                !(note_outage(*attempt.backend->index) || pass_over_file(std::move(attempt), error))) {
                throw;
            }
        }
    }

    void follow_up(Attempt attempt, Attempt::Result result) {
        const Inputs& inputs = attempt.decision->inputs;
        if (auto urls = url_dependencies(inputs, result.solution.resolution);
            !failed_ && base::join(urls, " ") != base::join(url_dependencies_, " ")) {
            url_dependencies_ = std::move(urls);
            agenda_.emplace_front(Start{});
            return;
        }
        if (result.needs_backend) {
            agenda_.clear();
            choose_backend(std::nullopt);
            return;
        }
        if (attempt.backend && attempt.backend->only_if == Candidate::Condition::APackagePinsTorch &&
            !is_pinned_by_package(result.solution)) {
            return;
        }
        if (best_ ? result.without_wheel.size() > best_->step.result.without_wheel.size()
                  : result.solution.new_torch() && searches_for(result.without_wheel, attempt)) {
            return;
        }
        const auto here = [&] { return hardware_of(inputs, services_.machine(true)).runtime; };
        VariantChanges changes = pick_variants(inputs, result.situation, here, result.solution);
        Attempt next = attempt;
        if (!changes.overwritten.empty() && attempt.adjustments.overwritten.empty()) {
            next.adjustments.overwritten = std::move(changes.overwritten);
            agenda_.emplace_front(std::move(next));
            return;
        }
        agenda_.emplace_front(Accept{std::move(attempt), std::move(result)});
        if (!changes.limits.empty() && next.adjustments.variant_limits.empty()) {
            next.adjustments.variant_limits = std::move(changes.limits);
            agenda_.emplace_front(std::move(next));
        }
    }

    [[nodiscard]] bool is_pinned_by_package(const Solution& solution) const {
        return solution.new_torch() &&
               std::ranges::any_of(solution.new_torch()->edges, [&](const resolver::Edge& edge) {
                   return edge.from && !catalogue_.is_exclusive(*edge.from) &&
                          edge.dependency.requirement.specifier.pinned_version();
               });
    }

    void after_conflict(Attempt attempt, const resolver::NoSolution& proof) {
        // The solution without the variants' limits is next on the agenda.
        if (!attempt.adjustments.variant_limits.empty() || after_lack_of_library(proof)) {
            return;
        }
        if (std::ranges::none_of(proof.packages(), [&](const auto& name) { return is_steered(catalogue_, name); })) {
            if (attempt.backend || !find_mirrors()) {
                throw resolver::NoSolution(proof);
            }
            return;
        }
        if (!attempt.backend) {
            choose_backend(std::nullopt);
            return;
        }
        const Backend& backend = *attempt.backend;
        services_.reporter.detail(
            fmt::format("no solution on {} {}: {}", backend.name(), backend.label.value_or(""), proof.message()));
        failures_.conflicts.push_back(
            {backend.name(), proof, {backend.index.has_value(), !backend.keeps_torch, backend.torch.has_value()}});
        if (backend.index) {
            base::add_once(failures_.tried, backend.index->name);
            if (backend.listed.empty() && !backend.keeps_torch &&
                services_.client.page(location_of(*backend.index), torch_name()).runs().empty()) {
                failures_.without_torch.push_back(*backend.index);
            }
        }
    }

    [[nodiscard]] bool is_down(const gpu::VendorIndex& index) const {
        return std::ranges::any_of(failures_.outages, [&](const FailedAttempts::Outage& it) {
            return base::url_server(it.index.place()) == base::url_server(index.place());
        });
    }

    bool note_outage(const gpu::VendorIndex& index) {
        const auto& error = services_.client.page(location_of(index), torch_name()).error;
        if (error && !is_down(index)) {
            failures_.outages.push_back({index, *error});
        }
        return error.has_value();
    }

    /// False unless the error is about a file that the backend's index lists.
    bool pass_over_file(Attempt attempt, const base::Error& error) {
        const gpu::VendorIndex& index = *attempt.backend->index;
        const std::string filename = base::url_filename(error.withheld_url);
        const auto name = spec::project_of_file(filename);
        if (!name || attempt.decision->inputs.asked.about(*name).by_url ||
            std::ranges::count(services_.client.page(location_of(index), *name).files(), filename,
                               &index::File::filename) == 0) {
            return false;
        }
        if (attempt.adjustments.withheld.size() == most_withheld) {
            failures_.outages.push_back({index, error});
            return true;
        }
        attempt.adjustments.withheld.push_back(
            {*name, spec::SpecifierSet::pin(*resolver::version_in(filename, *name)),
             fmt::format("is listed on {}, but the server does not hand it out", index.place())});
        failures_.withheld.push_back(attempt.adjustments.withheld.back());
        agenda_.emplace_front(std::move(attempt));
        return true;
    }

    /// A torch that costs the user something stands only once no other has done better.
    void take(Accept step) {
        const Solution& solution = step.result.solution;
        if (best_ && solution.new_torch() && solution.resolution.concessions.size() < best_->concessions) {
            best_->concessions = solution.resolution.concessions.size();
            best_->step = std::move(step);
        } else if (!best_) {
            const bool is_free = solution.new_torch() && !failed_ && step.attempt.is_for.empty();
            const auto index = is_free && step.attempt.backend ? step.attempt.backend->index : std::nullopt;
            const bool is_new = index && gpu::is_later_folder(*index->entry, step.attempt.backend->label.value_or(""));
            const auto wishes = is_free ? wishes_beyond(catalogue_, solution.resolution, is_new) : std::nullopt;
            if (!wishes) {
                accept(std::move(step));
                return;
            }
            agenda_.emplace_front(Attempt{step.attempt.decision, step.attempt.backend});
            const auto count = solution.resolution.concessions.size() +
                               static_cast<std::size_t>(std::ranges::count_if(
                                   *wishes, [](const Demand& it) { return it.strength.yields(); }));
            best_.emplace(Best{*wishes, count, solution.resolution, failures_, step});
        }
        if (best_->concessions == 0) {
            accept_best();
        }
    }

    void accept_best() {
        failures_ = best_->failures;
        tell_trade(best_->first, best_->step.result.solution);
        accept(std::move(best_->step));
    }

    void accept(Accept step) {
        auto& [attempt, result] = step;
        Solution& solution = result.solution;
        if (!attempt.backend) {
            // Whether the installed torch may stay is for the decision to say.
            solution.resolution.find(torch_name()) ? choose_backend(std::move(solution))
                                                   : finish(std::move(solution), result.situation);
            return;
        }
        if (failed_ && !inputs_->may_retarget()) {
            fail(Nearest{attempt, *attempt.backend->torch});
        }
        solution.passed_backends = failures_.passed_over_for(*attempt.backend);
        const base::Json memory = next_memory(*inputs_, attempt, solution).to_json();
        solution.backend = memory.dump() == installed_.memory.to_json().dump() ? environment_.state.backend : memory;
        const std::vector<Message> of_attempt = std::exchange(solution.messages, {});
        tell_choice(
            *inputs_, attempt, failures_,
            services_.machine(solution.new_torch() && attempt.decision->inputs.gpu.kind != gpu::GpuSpec::Kind::Targets),
            solution);
        if (solution.torch && !attempt.is_for.empty() && solution.torch->version < attempt.backend->listed.front()) {
            solution.messages.push_back({fmt::format("torch {} is the newest that has wheels of {}",
                                                     solution.torch->version, base::join(attempt.is_for, " and "))});
        }
        std::ranges::copy(of_attempt, std::back_inserter(solution.messages));
        finish(std::move(solution), result.situation);
    }

    void finish(Solution solution, const catalogue::Situation& situation) {
        solution.messages.insert(solution.messages.begin(), messages_.begin(), messages_.end());
        for (const std::string& note : solution.resolution.notes) {
            solution.messages.push_back({note});
        }
        for (const std::string& warning : solution.resolution.warnings) {
            solution.messages.push_back({warning, true});
        }
        tell_faults(*inputs_, situation, solution);
        solution_ = std::move(solution);
    }

    /// The limits on the torch set that packages had a part in the conflicts with.
    [[nodiscard]] std::vector<resolver::Edge> packages_pins() const {
        std::vector<resolver::Edge> pins;
        for (const FailedAttempts::Conflict& conflict : failures_.conflicts) {
            std::ranges::copy_if(conflict.proof.edges(), std::back_inserter(pins), [&](const resolver::Edge& edge) {
                const spec::Requirement& need = edge.dependency.requirement;
                return edge.from && !catalogue_.is_exclusive(*edge.from) && catalogue_.is_built_with_torch(need.name) &&
                       !need.specifier.empty();
            });
        }
        return pins;
    }

    void take(const FindNearest& step) {
        if (best_) {
            accept_best();
            return;
        }
        const Decision& failed = *step.failed;
        Goal open = inputs_->goal;
        std::string replaced = inputs_->replaceable();
        std::optional<spec::Version> wanted = inputs_->asked.about(torch_name()).pin;
        if (!wanted && open.adaptation) {
            wanted = torch_of_repository(*inputs_, services_.client);
        }
        for (const resolver::Edge& pin : replaced.empty() ? packages_pins() : std::vector<resolver::Edge>()) {
            const spec::Requirement& need = pin.dependency.requirement;
            base::add_once(open.unpinned, pin.from->to_string());
            if (replaced.empty() || (need.name == torch_name() && !wanted)) {
                replaced = fmt::format("{}{}", need.name, need.specifier);
                wanted = need.name == torch_name() ? need.specifier.clauses().front().version() : std::nullopt;
            }
        }
        // A repository's plan shows the move, and the outage too.
        const bool is_outage = !failures_.outages.empty() && failed.refused.empty() && !open.adaptation;
        failed_.emplace(step.failed, std::exchange(failures_, {}));
        if ((replaced.empty() && failed.refused.empty()) || is_outage || inputs_->is_held(torch_name())) {
            return;
        }
        const Inputs unpinned = inputs_->with(std::move(open));
        const SharedDecision decision = decided(decide_by_hardware, unpinned.with(retargeted(unpinned, std::nullopt)));
        for (Backend& backend : nearest_offers(*decision, wanted)) {
            auto pinned = std::make_shared<Decision>(*decision);
            pinned->inputs.pursue(retargeted(unpinned, backend.torch));
            pinned->replaced = replaced;
            agenda_.emplace_back(Attempt{std::move(pinned), std::move(backend)});
        }
    }

    /// Each backend once for each torch that it has without a known fault, nearest first.
    std::vector<Backend> nearest_offers(const Decision& decision, const std::optional<spec::Version>& wanted) {
        for (const Candidate& candidate : decision.candidates) {
            if (candidate.index) {
                services_.client.prefetch_page(location_of(*candidate.index), torch_name());
            }
        }
        std::vector<Backend> offers;
        for (const Candidate& candidate : decision.candidates) {
            const bool is_last_resort = !candidate.index && offers.empty();
            for (Backend& backend : backends_of(decision, candidate)) {
                for (const spec::Version& torch : backend.listed) {
                    backend.torch = torch;
                    const auto rules = catalogue_.rules_for(torch_name(), torch, backend.situation(decision));
                    if ((backend.index || is_last_resort) &&
                        std::ranges::count(rules, catalogue::Effect::Refuse, &catalogue::Rule::effect) == 0 &&
                        (backend.index || !gpu::check_toolkit(catalogue_, backend.toolkit_of(decision, torch),
                                                              decision.hardware, inputs_->system, torch))) {
                        offers.push_back(backend);
                    }
                }
            }
        }
        std::ranges::stable_sort(offers, {}, [&](const Backend& offer) { return distance(wanted, *offer.torch); });
        offers.resize(std::min(offers.size(), most_nearest));
        // If a package cannot have its torch anyway, the one that works already is as good as another.
        if (!decision.inputs.goal.unpinned.empty() && installed_.distribution &&
            !installed_.check(catalogue_, decision.hardware, inputs_->system)) {
            offers.insert(
                offers.begin(),
                list_backends(decision, {installed_.origin(), true, HardwareCheck::Kernels}, services_.client).front());
        }
        return offers;
    }

    [[noreturn]] void fail(const std::optional<Nearest>& nearest) const {
        // The repository's torch is out of the question, so it is what keeps the nearest one out that has to give way.
        if (goal_.adaptation && !failures_.conflicts.empty()) {
            throw resolver::NoSolution(failures_.conflicts.front().proof);
        }
        throw_failure(*inputs_, *failed_->first, failed_->second, services_.machine(failed_->first->is_unserved),
                      nearest);
    }

    const Goal& goal_;
    const Options& options_;
    const EnvironmentState& environment_;
    const Services& services_;
    const catalogue::Catalogue& catalogue_;
    const InstalledTorch installed_;
    /// The index options that have been looked at as possible mirrors.
    std::set<std::string> examined_;
    /// Those that have turned out to be.
    std::vector<gpu::VendorIndex> mirrors_;
    /// What the selected releases require of the torch set by URL.
    Demands url_dependencies_;
    bool lacks_library_ = false;
    int starts_ = 0;
    /// Those that torch is chosen for.
    std::set<spec::PackageName> wanted_extensions_;

    /// The request as the holds leave it, and what they have to say.
    std::optional<Inputs> inputs_;
    std::vector<Message> messages_;
    std::list<Step> agenda_;
    /// Those whose later folders are on the agenda.
    std::set<const catalogue::Index*> listed_entries_;
    FailedAttempts failures_;
    /// The decision whose candidates have all failed, and how. From then on, attempts are for the nearest torch.
    std::optional<std::pair<SharedDecision, FailedAttempts>> failed_;
    /// Set while the other backends are tried for what the first solution has passed over.
    struct Best {
        Demands wishes;
        std::size_t concessions;
        resolver::Resolution first;
        FailedAttempts failures;
        Accept step;
    };
    std::optional<Best> best_;
    std::optional<Solution> solution_;
};

} // namespace

Solution solve(const Goal& goal, const Options& options, const EnvironmentState& environment,
               const Services& services) {
    const auto is_decided_here = [&](const Demand& it) {
        return is_steered(services.catalogue, *it.name) ||
               (!it.specifier.empty() && environment.state.holds.contains(*it.name));
    };
    return relax(goal, is_decided_here, [&](const Goal& left) {
        Solution solution = Solver(left, options, environment, services).run();
        if (const auto other = with_other_toolkit(services.catalogue, left, solution, environment.installed)) {
            try {
                Solution next = Solver(*other, options, environment, services).run();
                if (is_as_good(services.catalogue, next, solution)) {
                    tell_other_toolkit(*other, solution, next);
                    solution = std::move(next);
                }
            } catch (const base::Error& error) {
                base::throw_if_interrupted();
                services.reporter.detail("no torch with another toolkit will do: " + error.message());
            }
        }
        solution.cards_to_build_for = options.build.cards;
        if (left.check_sources) {
            left.check_sources(solution.resolution);
        }
        return solution;
    });
}

} // namespace rwheel::backend
