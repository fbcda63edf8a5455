#include "spec/requirement.h"

#include "fuzz.h"
#include "spec/target.h"
#include "support/cpython.h"

using namespace rwheel;
using spec::Requirement;

namespace {

bool holds(const spec::Marker& marker) {
    static const auto target = test::cpython(*spec::Version::parse("3.12"), *spec::Platform::parse("linux"));
    return marker.applies(target.markers(), marker.extras_named());
}

void check_clauses(const spec::SpecifierSet& specifier) {
    const spec::VersionSet set = specifier.to_set();
    require(set.is_disjoint_from(set.complement()), "a set and its complement share nothing");
    for (const spec::Specifier& clause : specifier.clauses()) {
        const auto& version = clause.version();
        require(!version || !specifier.contains(*version) || set.contains(*version), "the set has every match");
    }
    static_cast<void>(set.to_string());
}

} // namespace

void check_input(std::string_view input) {
    const auto requirement = Requirement::parse_leniently(input);
    if (!requirement) {
        return;
    }
    const auto again = Requirement::parse(requirement->to_string());
    require(again && *again == *requirement, "the printed form parses back, strictly");
    require(holds(again->marker) == holds(requirement->marker), "printing keeps a marker's meaning");
    check_clauses(requirement->specifier);
}
