#include "resolver/resolution.h"

#include "base/text/format.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::resolver {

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
    if (!dependency.reason.empty()) {
        return fmt::format("{} is {} ({})", shown, dependency.constraint_only ? "all that is allowed" : "needed",
                           dependency.reason);
    }
    return fmt::format("{} {}{}", dependency.constraint_only ? "your constraints allow only" : "you require", shown,
                       origin.file.empty() ? "" : " (" + origin.to_string() + ")");
}

const ResolvedPackage* Resolution::find(const spec::PackageName& name) const {
    const auto found = std::ranges::lower_bound(packages, name, {}, &ResolvedPackage::name);
    return found != packages.end() && found->name() == name ? &*found : nullptr;
}

} // namespace rwheel::resolver
