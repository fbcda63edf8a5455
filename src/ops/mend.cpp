#include "ops/mend.h"

#include "ops/setup/compromise.h"

#include <utility>

namespace rwheel::ops {

Changes mend(const Context& context, const env::Environment& environment, const Examination& examination,
             const ChangeOptions& options) {
    // They are those of an application that asks for nothing.
    Needs needs{examination.cure};
    needs.request.wanted.constraints.clear();
    for (const spec::UserRequirement& line : std::exchange(needs.request.wanted.requirements, {})) {
        needs.request.reinstall.names.erase(*line.name);
    }
    LockedEnvironment place(context, environment, options);
    base::Reporter silent;
    const Context quiet = context.reporting_to(silent);
    LockedEnvironment draft(quiet, environment, options, place.state);
    const Compromise compromise = Compromise::find(draft, needs, examination, {});
    for (const DoctorFinding& finding : compromise.findings) {
        context.reporter().warning(finding.text + (finding.remedy.empty() ? "" : "\n" + finding.remedy));
    }
    return install(place, compromise.request, compromise.cure);
}

} // namespace rwheel::ops
