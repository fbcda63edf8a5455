#include "env/unmet.h"

#include "base/format.h"

namespace rwheel::env {

std::string UnmetRequirement::to_string() const {
    spec::Requirement plain = requirement;
    plain.marker = {};
    return fmt::format("{} {} requires {}, but {} installed", dependent->name(), dependent->version(), plain,
                       found != nullptr ? fmt::format("{} is", found->version()) : "it is not");
}

std::vector<UnmetRequirement> unmet_requirements(const Installed& installed, const spec::Target& target) {
    std::vector<UnmetRequirement> unmet;
    for (const Distribution& dependent : installed.distributions) {
        for (const spec::Requirement& requirement : dependent.metadata.requirements) {
            const Distribution* found = installed.find(requirement.name);
            if (requirement.marker.evaluate(target.markers()) &&
                (found == nullptr || !requirement.specifier.contains(found->version()))) {
                unmet.push_back({&dependent, requirement, found});
            }
        }
    }
    return unmet;
}

} // namespace rwheel::env
