#include "ops/setup/edits.h"

#include "ops/change/trial.h"
#include "ops/repair/search.h"

namespace rwheel::ops {
namespace {

/// Of the packages with suspect edits, those that do not import while `request` is in place.
std::map<spec::PackageName, env::Finding> failures_under(Request request, LockedEnvironment& place,
                                                         const Examination& examination,
                                                         decltype(Goal::kept_edits) kept_edits) {
    request.goal.kept_edits = std::move(kept_edits);
    request.goal.changes_mask = false;
    // What a plug-in lacks may not even build.
    std::erase_if(request.goal.requirements, [](const Demand& it) {
        return it.strength.rank == Rank::Plugin || it.strength.rank == Rank::PluginsUrl;
    });
    Installation installation(place, std::move(request));
    Trial trial(installation, installation.solve(place.context), place.context);
    std::map<spec::PackageName, env::Finding> failures;
    for (const auto& [name, text] : examination.suspect_edits) {
        if (auto failure = trial.verifier().try_import(name); failure && !failure->use && !failure->in_script) {
            failures.emplace(name, std::move(*failure));
        }
    }
    trial.roll_back();
    return failures;
}

} // namespace

env::Names blameless_edits(LockedEnvironment& place, const Request& request, const Examination& examination) {
    env::Names blameless;
    for (const auto& [name, text] : examination.suspect_edits) {
        blameless.insert(name);
    }
    Request keeping = request;
    for (Demand& it : keeping.goal.requirements) {
        if (it.asker == Asker::Doctor && blameless.contains(*it.name) &&
            !examination.edits_beside_gaps.contains(*it.name)) {
            it = {{.name = it.name}, it.asker, it.reason, it.strength};
        }
    }
    const auto edited = failures_under(keeping, place, examination, examination.edits_beside_gaps);
    const auto original = edited.empty() ? edited : failures_under(request, place, examination, {});
    for (const auto& [name, failure] : edited) {
        const auto left = original.find(name);
        // The edits may have hidden a second fault, which other versions can cure.
        if (left == original.end() ||
            (left->second.diagnosis.error != failure.diagnosis.error && is_of_versions(left->second))) {
            blameless.erase(name);
        }
    }
    return blameless;
}

} // namespace rwheel::ops
