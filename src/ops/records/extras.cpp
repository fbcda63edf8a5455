#include "ops/records/extras.h"

#include "base/lists.h"
#include "ops/records/choice_record.h"

#include <algorithm>

namespace rwheel::ops {

Extras active_extras(const env::Installed& installed, const env::State& state, const spec::Target& target) {
    Extras extras;
    for (const env::Distribution& distribution : installed.distributions) {
        for (const std::string& extra : choice_of(distribution, state).extras) {
            base::add_once(extras[distribution.name()], spec::PackageName::parse(extra).value());
        }
    }
    for (const auto& [name, requests] : state.requested) {
        for (const env::UserRequest& request : requests) {
            if (const auto parsed = spec::Requirement::parse(request.requirement)) {
                base::add_each_once(extras[name], parsed->extras);
            }
        }
    }
    std::vector<const env::Distribution*> waiting;
    std::ranges::transform(installed.distributions, std::back_inserter(waiting), [](const auto& it) { return &it; });
    while (!waiting.empty()) {
        const env::Distribution& distribution = *waiting.back();
        waiting.pop_back();
        for (const spec::Requirement& requirement : distribution.metadata.requirements) {
            const env::Distribution* needed = requirement.extras.empty() ? nullptr : installed.find(requirement.name);
            if (needed != nullptr && requirement.marker.applies(target.markers(), extras[distribution.name()]) &&
                base::add_each_once(extras[requirement.name], requirement.extras)) {
                waiting.push_back(needed);
            }
        }
    }
    return extras;
}

} // namespace rwheel::ops
