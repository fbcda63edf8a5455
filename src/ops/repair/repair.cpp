#include "ops/repair/repair.h"

#include "base/text/format.h"
#include "ops/repair/hints.h"
#include "ops/repair/search.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using env::Finding;
using env::Ruling;

/// A position with the verdict on all of it.
struct Verified {
    Position position;
    env::Verdict verdict;
};

class Repairer {
public:
    Repairer(Installation& installation, std::unique_ptr<Trial> first)
        : installation_(installation), reporter_(installation.place.context.reporter()), entry_(first->history_entry()),
          bench_(installation, std::move(first)), search_(installation, bench_) {}

    Changes run(const env::Verdict& first) {
        Verified best{bench_.first(), first};
        env::Names tried;
        while (const Finding* failure = next_failure(best.verdict, tried)) {
            tried.insert(failure->distribution);
            if (auto better = mend_if_reachable(best, *failure)) {
                best = std::move(*better);
                bench_.record.obstacles.clear();
                bench_.record.remedy.clear();
            } else if (failure->ruling == Ruling::RollBack) {
                break;
            } else {
                give_up_on_alike(best.verdict, *failure, tried);
            }
        }
        if (best.verdict.must_roll_back()) {
            bench_.clear();
            refuse(installation_.place, entry_, best.verdict, bench_.record);
        }
        return commit(best);
    }

private:
    [[nodiscard]] bool is_allowed() const {
        const Request& request = installation_.request;
        return installation_.place.options.repair && request.follows_dependencies() && !request.wanted.require_hashes;
    }

    /// Whether the user is waiting for this very import.
    [[nodiscard]] bool is_wanted(const spec::PackageName& name) const {
        const resolver::ResolvedPackage* package = bench_.first().solution.resolution.find(name);
        const auto is_users = [](const resolver::Edge& it) { return !it.from && !it.origin.file.empty(); };
        const bool arrives = package != nullptr && package->artifact;
        if (const std::optional<Cure>& cure = installation_.cure) {
            return cure->imports.contains(name) || cure->casualties.contains(name) ||
                   (arrives && std::ranges::any_of(package->edges, is_users));
        }
        return arrives && package->requested;
    }

    /// Those that forbid the change come first, as nothing else matters unless they are cured.
    [[nodiscard]] const Finding* next_failure(const env::Verdict& verdict, const env::Names& tried) const {
        const Finding* next = nullptr;
        for (const Finding& it : verdict.findings) {
            if (it.ruling == Ruling::RollBack && !is_of_versions(it) &&
                it.before != env::Circumstances::Before::Worked) {
                return nullptr;
            }
            const bool is_new = it.before != env::Circumstances::Before::WasBroken &&
                                (it.ruling != Ruling::OfferDoctor || installation_.cure);
            if (is_allowed() && (is_of_versions(it) || it.ruling == Ruling::RollBack) &&
                (is_new || is_wanted(it.distribution)) && !tried.contains(it.distribution) &&
                (next == nullptr || (it.ruling == Ruling::RollBack && next->ruling != Ruling::RollBack))) {
                next = &it;
            }
        }
        return next;
    }

    void give_up_on_alike(const env::Verdict& verdict, const Finding& failure, env::Names& tried) const {
        for (const Finding& it : verdict.findings) {
            if (it.diagnosis.error == failure.diagnosis.error &&
                (is_wanted(failure.distribution) || !is_wanted(it.distribution))) {
                tried.insert(it.distribution);
            }
        }
    }

    std::optional<Position> get_past(const Position& from, const Finding& failure, bool is_thorough) {
        std::optional<Position> position = search_.by_provider(from, failure);
        for (const env::Suspect& suspect : failure.blame.suspects) {
            if (!position && (suspect.is_certain || is_thorough)) {
                position = search_.by_version(from, failure, suspect);
            }
        }
        return position || !is_thorough ? position : search_.by_date(from, failure);
    }

    /// Goes from culprit to culprit until the import passes, and nothing else has been broken for it.
    std::optional<Verified> mend(const Verified& start, const Finding& first) {
        const bool is_thorough = first.ruling == Ruling::RollBack || is_wanted(first.distribution);
        Position position = start.position;
        for (Finding failure = first;;) {
            auto next = is_of_versions(failure) || failure.ruling == Ruling::RollBack
                            ? get_past(position, failure, is_thorough)
                            : std::nullopt;
            if (!next) {
                return settle_for(start, first, position, failure);
            }
            position = std::move(*next);
            if (position.failure) {
                position.failure->before = failure.before;
                failure = *position.failure;
                continue;
            }
            env::Verdict verdict = bench_.return_to(position).verify();
            const Finding* harm = harm_in(verdict, start.verdict);
            harm = harm != nullptr ? harm : verdict.failure_of(first.distribution);
            if (harm == nullptr) {
                return Verified{std::move(position), std::move(verdict)};
            }
            failure = *harm;
        }
    }

    /// What forbids the change now and did not before, or imported before and does not now.
    static const Finding* harm_in(const env::Verdict& now, const env::Verdict& before) {
        const auto found = std::ranges::find_if(now.findings, [&](const Finding& it) {
            const Finding* earlier = before.failure_of(it.distribution);
            return it.ruling == Ruling::RollBack ? earlier == nullptr || earlier->ruling != Ruling::RollBack
                                                 : earlier == nullptr && it.kind == env::Check::Kind::Import &&
                                                       std::ranges::count(before.imported, it.distribution) > 0;
        });
        return found == now.findings.end() ? nullptr : &*found;
    }

    /// A search that has stalled is still a cure if all that is left is for the machine or a script to supply.
    std::optional<Verified> settle_for(const Verified& start, const Finding& first, const Position& position,
                                       const Finding& left) {
        if (position.trial == start.position.trial || position.bounds.empty()) {
            return std::nullopt;
        }
        if (left.distribution != first.distribution) {
            bench_.record.obstacles = {
                fmt::format("{} cures that, but with it {}", position.bounds.back().requirement, left)};
            bench_.record.remedy = fmt::format("{} and {} cannot share an environment; use another version of either",
                                               first.distribution, left.distribution);
            return std::nullopt;
        }
        const bool only_lacks_more = left.diagnosis.kind == env::Diagnosis::Kind::Lacking &&
                                     (first.ruling == Ruling::RollBack || left.blame.suspects.empty());
        const bool only_script_fails = left.in_script && !first.in_script;
        if (!only_lacks_more && !only_script_fails) {
            return std::nullopt;
        }
        env::Verdict verdict = bench_.return_to(position).verify();
        const Finding* own = verdict.failure_of(first.distribution);
        if (harm_in(verdict, start.verdict) != nullptr || (own != nullptr && own->ruling == Ruling::RollBack)) {
            return std::nullopt;
        }
        return Verified{position, std::move(verdict)};
    }

    std::optional<Verified> mend_if_reachable(const Verified& start, const Finding& failure) {
        try {
            return mend(start, failure);
        } catch (const base::Error& error) {
            if (error.kind() != base::ErrorKind::Network) {
                throw;
            }
            bench_.record.obstacles = {"other versions could not be tried: " + error.message()};
            bench_.record.remedy = "check the connection to the index, and leave out `--offline`";
            return std::nullopt;
        }
    }

    Changes commit(const Verified& best) {
        const Position& position = best.position;
        const bool is_in_place = bench_.holds(position);
        Trial& trial = bench_.return_to(position);
        // What is reported as verified is what is committed, and not an earlier copy of it.
        const env::Verdict verdict = is_in_place ? best.verdict : trial.verify();
        if (verdict.must_roll_back()) {
            bench_.clear();
            refuse(installation_.place, entry_, verdict, bench_.record);
        }
        const std::vector<backend::Message>& told = bench_.first().solution.messages;
        for (const backend::Message& message : position.solution.messages) {
            if (message.is_warning && std::ranges::count(told, message.text, &backend::Message::text) == 0) {
                report(message, reporter_);
            }
        }
        for (const env::LearnedBound& bound : position.bounds) {
            if (const spec::CoreMetadata* cure = bench_.metadata(position, bound.requirement.name)) {
                reporter_.note(fmt::format("{} {} {}, so {} {} is installed", bound.of, bound.version, bound.reason,
                                           cure->name, cure->version));
            }
            keep_hint(installation_.place.context.cache(), bound);
        }
        for (const std::string& obstacle : bench_.record.obstacles) {
            reporter_.note(obstacle);
        }
        Changes changes = trial.commit(verdict, position.bounds);
        changes.trials = bench_.record.trials;
        return changes;
    }

    Installation& installation_;
    base::Reporter& reporter_;
    /// Of the request's own solution.
    env::HistoryEntry entry_;
    Workbench bench_;
    CureSearch search_;
};

} // namespace

Changes repair(Installation& installation, std::unique_ptr<Trial> first, const env::Verdict& verdict) {
    return Repairer(installation, std::move(first)).run(verdict);
}

} // namespace rwheel::ops
