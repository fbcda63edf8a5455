#include "resolver/pubgrub/term.h"

namespace rwheel::resolver::pubgrub {

Term Term::both(const Term& other) const {
    if (positive) {
        return {package, true,
                other.positive ? versions.intersection(other.versions) : versions.without(other.versions)};
    }
    return {package, other.positive,
            other.positive ? other.versions.without(versions) : versions.union_with(other.versions)};
}

bool Term::implies(const Term& other) const {
    if (positive) {
        return other.positive ? versions.is_subset_of(other.versions) : versions.is_disjoint_from(other.versions);
    }
    return !other.positive && other.versions.is_subset_of(versions);
}

bool Term::contradicts(const Term& other) const {
    if (positive) {
        return other.positive ? versions.is_disjoint_from(other.versions) : versions.is_subset_of(other.versions);
    }
    return other.positive && other.versions.is_subset_of(versions);
}

} // namespace rwheel::resolver::pubgrub
