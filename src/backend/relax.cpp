#include "backend/relax.h"

#include "base/lists.h"

#include <algorithm>
#include <array>

namespace rwheel::backend {
namespace {

using resolver::Concession;
using resolver::NoSolution;
using Concessions = std::vector<Concession>;

/// Numbers the demands, and has each concession take effect.
Goal conceding(Goal goal, const Concessions& concessions) {
    std::map<std::size_t, bool> is_loosened;
    for (const Concession& it : concessions) {
        is_loosened[it.edge.id] = it.is_loosened;
    }
    std::size_t id = 0;
    bool leaves_lock = false;
    for (Demands* demands : {&goal.requirements, &goal.constraints}) {
        for (Demand& demand : std::exchange(*demands, {})) {
            const auto fate = is_loosened.find(demand.id = ++id);
            if (fate != is_loosened.end() && !fate->second) {
                leaves_lock = leaves_lock || demand.locked_index;
                demands->insert(demands->end(), demand.instead.begin(), demand.instead.end());
                if (demand.asker == Asker::Doctor && demands == &goal.requirements) {
                    goal.broken.erase(*demand.name);
                }
                continue;
            }
            if (fate != is_loosened.end()) {
                if ((demand.strength.rank != Rank::Lock || (goal.adaptation && demand.is_locked)) &&
                    !demand.specifier.empty()) {
                    demand.given_up = demand.specifier;
                }
                static_cast<spec::UserRequirement&>(demand) = {
                    .name = demand.name, .extras = demand.extras, .marker = demand.marker, .origin = demand.origin};
            }
            if (demand.reinstalls) {
                goal.reinstall.names.insert(*demand.name);
            }
            demands->push_back(std::move(demand));
        }
    }
    // What the lock's other packages need of the one that has left it counts now.
    for (Demand& demand : goal.requirements) {
        demand.is_locked = demand.is_locked && !leaves_lock;
    }
    return goal;
}

/// A lock gives way only to a conflict. A file of it that is damaged, or has another hash, ends the command.
bool forgives(const Demand& demand) {
    return demand.strength.yields() && demand.strength.rank > Rank::Extension;
}

class Relaxation {
public:
    Relaxation(const Goal& goal, const std::function<bool(const Demand&)>& is_decided_outside,
               const std::function<Solution(const Goal&)>& solve)
        : goal_(goal), solve_(solve) {
        std::size_t id = 0;
        for (Demands* demands : {&goal_.requirements, &goal_.constraints}) {
            for (Demand& it : *demands) {
                it.id = ++id;
                forgives_ = forgives_ || forgives(it);
                if (it.strength.yields() &&
                    (it.source || !it.hashes.empty() || it.reinstalls || it.is_locked || is_decided_outside(it))) {
                    firm_.push_back({it, demands == &goal_.constraints});
                    it.strength = {};
                }
            }
        }
    }

    Solution run() && {
        std::optional<Solution> solution;
        while (!solution) {
            solution = attempt();
        }
        take_back(*solution);
        Concessions& all = solution->resolution.concessions;
        all.insert(all.end(), conceded_.begin(), conceded_.end());
        std::ranges::stable_sort(all, std::greater{}, [](const Concession& it) { return it.edge.rank(); });
        for (Concession& it : all) {
            const base::Error* error = error_behind(it.proof);
            it.proof = error != nullptr ? NoSolution(*error, it.proof.packages()) : it.proof;
        }
        return std::move(*solution);
    }

private:
    /// A demand that yields, though the resolver takes it to be firm.
    struct Firm {
        Demand demand;
        bool is_constraint;
    };

    /// Nothing if something has been given up, so that another is worth making.
    std::optional<Solution> attempt() try {
        Solution solution = solve_(conceding(goal_, conceded_));
        const auto is_for_weaker = [&](const Concession& it) { return give_up(it.proof, it.edge.rank()); };
        return std::ranges::any_of(solution.resolution.concessions, is_for_weaker) ? std::nullopt
                                                                                   : std::optional(std::move(solution));
    } catch (const NoSolution& proof) {
        if (give_up(proof, Rank::Must)) {
            return std::nullopt;
        }
        if (const base::Error* error = error_behind(proof)) {
            throw base::Error(*error);
        }
        throw;
    } catch (const base::Error& error) {
        if (!do_without(error)) {
            throw;
        }
        return std::nullopt;
    }

    [[nodiscard]] const base::Error* error_behind(const NoSolution& proof) const {
        const auto found = std::ranges::find_if(goal_.exclusions, [&](const resolver::Exclusion& it) {
            return it.error && proof.packages().contains(it.name);
        });
        return found != goal_.exclusions.end() ? &*found->error : nullptr;
    }

    /// Gives up the weakest below `rank` that the proof names: by the demand itself, or else by its package.
    bool give_up(const NoSolution& proof, Rank rank) {
        std::optional<std::pair<Rank, int>> weakest;
        const Firm* chosen = nullptr;
        for (const Firm& firm : firm_) {
            const Demand& it = firm.demand;
            const bool is_named = std::ranges::count(proof.edges(), it.id, &resolver::Edge::id) > 0;
            const bool says_more = it.source || !it.specifier.empty() || it.reinstalls;
            const bool is_involved =
                it.name && proof.packages().contains(*it.name) && (says_more || proof.edges().empty());
            // Of equals, the later line gives way.
            const std::pair weight(it.strength.rank, (says_more ? 0 : 2) + (is_named ? 0 : 1));
            if ((is_named || is_involved) && weight.first < rank && may_yield(it) && (!weakest || weight <= *weakest)) {
                weakest = weight;
                chosen = &firm;
            }
        }
        if (chosen != nullptr) {
            concede(*chosen, proof);
        }
        return chosen != nullptr;
    }

    /// If it is the index that cannot be reached, no other demand would fare better.
    bool do_without(const base::Error& error) {
        using enum base::ErrorKind;
        const bool is_of_release = base::has(std::array{BadInput, NotFound, Deferred}, error.kind());
        for (const std::string& culprit : error.culprits) {
            const auto is_it = [&](const Firm& firm) {
                const Demand& it = firm.demand;
                return ((it.name && it.name->is(culprit)) || (it.source && it.source->url == culprit)) &&
                       may_yield(it) && forgives(it) &&
                       (it.source ? is_of_release || error.kind() == Network
                                  : is_of_release && (!it.specifier.empty() || it.reinstalls));
            };
            if (const auto last = std::find_if(firm_.rbegin(), firm_.rend(), is_it); last != firm_.rend()) {
                concede(*last, NoSolution(error, {}));
                return true;
            }
            const auto name = spec::PackageName::parse(culprit);
            const auto is_its = [&](const resolver::Exclusion& it) { return it.name == *name && it.versions.empty(); };
            if (forgives_ && is_of_release && name && std::ranges::none_of(goal_.exclusions, is_its)) {
                goal_.exclusions.push_back({*name, {}, "cannot be had", error});
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] bool may_yield(const Demand& demand) const {
        const auto own = std::ranges::find(conceded_, demand.id, [](const Concession& it) { return it.edge.id; });
        return own == conceded_.end() || (own->is_loosened && demand.strength.may_drop);
    }

    /// One step further, and the same for every line like it, as hundreds of plug-ins may have one.
    void concede(const Firm& chosen, const NoSolution& proof) {
        const std::string text = chosen.demand.to_string();
        for (const auto& [it, is_constraint] : firm_) {
            if (it.strength.rank != chosen.demand.strength.rank || it.hashes != chosen.demand.hashes ||
                it.name != chosen.demand.name || it.to_string() != text || !may_yield(it)) {
                continue;
            }
            const auto own = std::ranges::find(conceded_, it.id, [](const Concession& c) { return c.edge.id; });
            if (own != conceded_.end()) {
                own->is_loosened = false;
            } else {
                const spec::PackageName name = it.name.value_or(*spec::PackageName::parse("unnamed"));
                conceded_.push_back({resolver::Edge::of(it, name, is_constraint), it.strength.may_loosen, proof});
            }
        }
    }

    /// The last to give way was in the way of all that was left. One before it may have been so only beside that one.
    void take_back(Solution& solution) {
        Concessions earlier = conceded_;
        std::erase_if(earlier,
                      [&](const Concession& it) { return it.proof.message() == conceded_.back().proof.message(); });
        std::ranges::stable_sort(earlier, [](const Concession& left, const Concession& right) {
            return std::pair(right.edge.rank(), left.edge.id) < std::pair(left.edge.rank(), right.edge.id);
        });
        for (const Concession& concession : earlier) {
            Concessions fewer = conceded_;
            std::erase_if(fewer, [&](const Concession& it) { return it.edge.id == concession.edge.id; });
            // What has failed by itself would only fail again.
            if (concession.proof.packages().empty()) {
                continue;
            }
            try {
                Solution better = solve_(conceding(goal_, fewer));
                if (better.resolution.concessions.size() <= solution.resolution.concessions.size()) {
                    solution = std::move(better);
                    conceded_ = std::move(fewer);
                }
            } catch (const base::Error& error) {
                if (error.kind() == base::ErrorKind::Interrupted || error.kind() == base::ErrorKind::Disk) {
                    throw;
                }
            }
        }
    }

    Goal goal_;
    const std::function<Solution(const Goal&)>& solve_;
    std::vector<Firm> firm_;
    bool forgives_ = false;
    Concessions conceded_;
};

} // namespace

Solution relax(const Goal& goal, const std::function<bool(const Demand&)>& is_decided_outside,
               const std::function<Solution(const Goal&)>& solve) {
    return Relaxation(goal, is_decided_outside, solve).run();
}

const Demand* demand_of(const Concession& concession, const Goal& goal) {
    const std::size_t id = concession.edge.id;
    const std::size_t count = goal.requirements.size();
    return id == 0 ? nullptr : id <= count ? &goal.requirements.at(id - 1) : &goal.constraints.at(id - count - 1);
}

Goal after_concessions(const Goal& goal, const Concessions& concessions) {
    Goal left = conceding(goal, concessions);
    for (Demands* demands : {&left.requirements, &left.constraints}) {
        for (Demand& it : *demands) {
            const bool is_repositorys = it.strength.rank == Rank::Application || it.strength.rank == Rank::Lock;
            it.strength = goal.adaptation && is_repositorys ? it.strength : resolver::Strength();
        }
    }
    return left;
}

} // namespace rwheel::backend
