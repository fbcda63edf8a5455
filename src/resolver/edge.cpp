#include "resolver/edge.h"

#include "base/text/format.h"
#include "base/text/url_text.h"

namespace rwheel::resolver {

Edge Edge::of(const Demand& demand, const spec::PackageName& name, bool constraint_only) {
    const std::string url = demand.source && !demand.locked_index ? demand.source->to_string() : "";
    return {.dependency = {{name, demand.extras, demand.specifier, url, demand.marker},
                           demand.reason,
                           constraint_only,
                           demand.strength,
                           demand.given_up},
            .asker = demand.asker,
            .origin = demand.origin,
            .id = demand.id};
}

Edge Edge::loosened() const {
    Edge edge = *this;
    if (!specifier().empty() && rank() != Rank::Lock) {
        edge.dependency.given_up = specifier();
    }
    edge.dependency.requirement.specifier = {};
    return edge;
}

std::string Edge::subject() const {
    return from_extra ? fmt::format("{}[{}]", *from, *from_extra) : from->to_string();
}

std::string Edge::predicate() const {
    spec::Requirement shown = dependency.requirement;
    shown.marker = {};
    return fmt::format(
        "{} {}{}", dependency.constraint_only && !dependency.reason.empty() ? "works only with" : "requires",
        base::without_credentials(shown.to_string()), dependency.reason.empty() ? "" : " (" + dependency.reason + ")");
}

std::string Edge::to_string() const {
    if (from) {
        return fmt::format("{} {} {}", subject(), from_version, predicate());
    }
    spec::Requirement shown = dependency.requirement;
    shown.marker = {};
    if (!is_users()) {
        return fmt::format("{} is {} ({})", shown, dependency.constraint_only ? "all that is allowed" : "needed",
                           asker == Asker::Earlier ? "an earlier request, from " + dependency.reason
                                                   : dependency.reason);
    }
    return fmt::format("{} {}{}", dependency.constraint_only ? "your constraints allow only" : "you require", shown,
                       origin.file.empty() ? "" : " (" + origin.to_string() + ")");
}

} // namespace rwheel::resolver
