#include "ops/inspect/check.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "env/packages/installed.h"

namespace rwheel::ops {
namespace {

std::string as_pip_tells(const env::UnmetRequirement& unmet) {
    spec::Requirement plain = unmet.requirement;
    plain.marker = {};
    const env::Distribution& dependent = *unmet.dependent;
    return unmet.found == nullptr ? fmt::format("{} {} requires {}, which is not installed.", dependent.name(),
                                                dependent.version(), plain.name)
                                  : fmt::format("{} {} has requirement {}, but you have {} {}.", dependent.name(),
                                                dependent.version(), plain, plain.name, unmet.found->version());
}

} // namespace

std::string CheckReport::to_string() const {
    return problems.empty() ? "No broken requirements found.\n" : base::join(problems, "\n") + "\n";
}

base::Json CheckReport::to_json() const {
    return base::Json::Object{{"checked", checked}, {"problems", base::Json::array_of(problems)}};
}

CheckReport check(const env::Installed& installed, const spec::Target& target, bool in_pips_words) {
    CheckReport report{installed.distributions.size()};
    for (const env::UnmetRequirement& unmet : env::unmet_requirements(installed, target)) {
        report.problems.push_back(in_pips_words ? as_pip_tells(unmet) : unmet.to_string());
    }
    for (const env::Distribution& distribution : installed.distributions) {
        const spec::SpecifierSet& needed = distribution.metadata.requires_python;
        if (!spec::supports_python(needed, target.python())) {
            report.problems.push_back(fmt::format("{} {} requires Python {}, but this is {}", distribution.name(),
                                                  distribution.version(), needed, target.python()));
        }
        if (distribution.is_for_another(target)) {
            report.problems.push_back(
                fmt::format("{} {} is not supported on this platform", distribution.name(), distribution.version()));
        }
    }
    for (const env::Debris& debris : installed.debris) {
        if (debris.kind != env::Debris::Kind::Stash) {
            report.problems.push_back(fmt::format(
                "{} is {}", base::to_text(debris.path.filename()),
                debris.kind == env::Debris::Kind::Incomplete ? "incomplete" : "one of several installed copies"));
        }
    }
    return report;
}

} // namespace rwheel::ops
