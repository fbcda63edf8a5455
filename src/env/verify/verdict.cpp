#include "env/verify/verdict.h"

#include "base/text/format.h"

#include <algorithm>

namespace rwheel::env {

Ruling rule_on(Diagnosis::Kind failure, const Circumstances& circumstances) {
    using Kind = Diagnosis::Kind;
    using Before = Circumstances::Before;
    if (circumstances.kind == Check::Kind::Kernels) {
        return failure == Kind::NoGpu || failure == Kind::Lacking ? Ruling::GpuSkipped : Ruling::RollBack;
    }
    if (circumstances.kind != Check::Kind::Import || circumstances.lenient ||
        circumstances.before == Before::WasBroken) {
        return Ruling::Warn;
    }
    if (circumstances.before == Before::Worked) {
        return circumstances.left_behind_by_backend ? Ruling::OfferDoctor : Ruling::RollBack;
    }
    if (failure == Kind::Lacking || failure == Kind::NoGpu || circumstances.in_script) {
        return Ruling::Warn;
    }
    return failure == Kind::Crash || failure == Kind::Abi || circumstances.requested ? Ruling::RollBack : Ruling::Warn;
}

std::string Finding::to_string() const {
    if (ruling == Ruling::GpuSkipped) {
        return fmt::format("the GPU check was skipped: {}", diagnosis.error);
    }
    std::string_view failure = "does not import";
    if (kind == Check::Kind::Kernels) {
        failure = "does not work on this GPU";
    } else if (kind != Check::Kind::Import) {
        failure =
            kind == Check::Kind::Attention ? "cannot run attention on this GPU" : "cannot run BatchNorm on this GPU";
    } else if (in_script) {
        failure = "has a script that does not start";
    } else if (before != Circumstances::Before::Absent) {
        failure = before == Circumstances::Before::Worked ? "no longer imports" : "still does not import";
    }
    return fmt::format("{} {} {}: {}{}{}", distribution, version, failure, diagnosis.error,
                       diagnosis.cause.empty() ? "" : "\n  cause: ", diagnosis.cause);
}

const Finding* Verdict::failure_of(const spec::PackageName& name) const {
    const auto found = std::ranges::find_if(
        findings, [&](const Finding& it) { return it.kind == Check::Kind::Import && it.distribution == name; });
    return found == findings.end() ? nullptr : &*found;
}

bool Verdict::must_roll_back() const {
    return std::ranges::count(findings, Ruling::RollBack, &Finding::ruling) > 0;
}

} // namespace rwheel::env
