#include "env/verify/verdict.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>
#include <array>

namespace rwheel::env {

Ruling rule_on(Diagnosis::Kind failure, const Circumstances& circumstances) {
    using Kind = Diagnosis::Kind;
    using Before = Circumstances::Before;
    const bool is_of_machine = failure == Kind::NoGpu || failure == Kind::Lacking;
    if (circumstances.kind == Check::Kind::Devices || circumstances.kind == Check::Kind::Kernels) {
        return is_of_machine && circumstances.before != Before::Worked ? Ruling::GpuSkipped : Ruling::RollBack;
    }
    if (circumstances.kind == Check::Kind::Convolution) {
        return is_of_machine ? Ruling::Warn : Ruling::RollBack;
    }
    if (circumstances.kind != Check::Kind::Import || circumstances.lenient ||
        circumstances.before == Before::WasBroken) {
        return Ruling::Warn;
    }
    if (circumstances.before == Before::Worked) {
        return circumstances.left_behind_by_backend ? Ruling::OfferDoctor : Ruling::RollBack;
    }
    if (is_of_machine || circumstances.in_script) {
        return Ruling::Warn;
    }
    return failure == Kind::Crash || failure == Kind::Abi || circumstances.requested ? Ruling::RollBack : Ruling::Warn;
}

std::string Finding::to_string() const {
    const std::string cause = diagnosis.cause.empty() ? "" : "\n  cause: " + diagnosis.cause;
    if (ruling == Ruling::GpuSkipped) {
        return fmt::format("the GPU check was skipped: {}{}", diagnosis.error, cause);
    }
    if (is_of_gpu_use()) {
        return fmt::format("{} {} {}{}", distribution, version, diagnosis.error, cause);
    }
    if (use) {
        return fmt::format("{} cannot load with {} {}: {} ({}){}", use->user, distribution, version, diagnosis.error,
                           use->place, cause);
    }
    std::string_view failure = "does not import";
    if (kind != Check::Kind::Import) {
        constexpr std::array failures{"",
                                      "cannot start on this GPU",
                                      "does not work on this GPU",
                                      "cannot run a convolution on this GPU",
                                      "cannot run attention on this GPU",
                                      "cannot run BatchNorm on this GPU"};
        failure = gpu_worked ? "no longer works on this GPU" : failures.at(static_cast<std::size_t>(kind));
    } else if (in_script) {
        failure = "has a script that does not start";
    } else if (before != Circumstances::Before::Absent) {
        failure = before == Circumstances::Before::Worked ? "no longer imports" : "still does not import";
    }
    return fmt::format("{} {} {}: {}{}", distribution, version, failure, diagnosis.error, cause);
}

const Finding* Verdict::failure_of(const spec::PackageName& name) const {
    const auto found = std::ranges::find_if(
        findings, [&](const Finding& it) { return it.kind == Check::Kind::Import && it.distribution == name; });
    return found == findings.end() ? nullptr : &*found;
}

void Verdict::add(Verdict later) {
    std::erase_if(findings, [&](const Finding& it) {
        return it.kind == Check::Kind::Import && base::has(later.imported, it.distribution) &&
               (!it.use || later.failure_of(it.distribution) != nullptr);
    });
    std::ranges::move(later.findings, std::back_inserter(findings));
    base::add_each_once(imported, later.imported);
    records = std::move(later.records);
}

bool Verdict::must_roll_back() const {
    return std::ranges::count(findings, Ruling::RollBack, &Finding::ruling) > 0;
}

} // namespace rwheel::env
