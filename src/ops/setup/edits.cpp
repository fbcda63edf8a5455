#include "ops/setup/edits.h"

#include "ops/install/trial.h"
#include "ops/repair/search.h"

namespace rwheel::ops {
namespace {

/// Of the packages with suspect edits, those that do not import while `request` is in place.
std::map<spec::PackageName, env::Finding> failures_under(const Request& request, LockedEnvironment& place,
                                                         const Examination& examination,
                                                         const std::optional<Cure>& cure) {
    Installation installation(place, request, cure);
    Trial trial(installation, solve(place.context, request, installation.environment(), installation.sources),
                place.context);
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

env::Names blameless_edits(LockedEnvironment& place, const Compromise& compromise, const Examination& examination) {
    env::Names blameless;
    Request keeping = compromise.request;
    for (const auto& [name, text] : examination.suspect_edits) {
        blameless.insert(name);
        if (!examination.edits_beside_gaps.contains(name)) {
            keeping.reinstall.names.erase(name);
        }
    }
    // A folder is installed again whenever it is named.
    std::erase_if(keeping.wanted.requirements, [&](const spec::UserRequirement& it) {
        return it.origin.file.empty() && it.source && blameless.contains(*it.name) &&
               !examination.edits_beside_gaps.contains(*it.name);
    });
    const auto edited = failures_under(keeping, place, examination, Cure{.kept_edits = examination.edits_beside_gaps});
    const auto original = edited.empty() ? edited : failures_under(compromise.request, place, examination, Cure());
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
