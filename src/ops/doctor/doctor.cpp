#include "ops/doctor/doctor.h"

#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::ops {

base::Json DoctorFinding::to_json() const {
    return base::Json::Object{{"kind", kind},
                              {"text", text},
                              {"remedy", remedy},
                              {"fixable", severity == Severity::Fixable},
                              {"searchable", severity == Severity::Searchable}};
}

std::size_t Examination::count(DoctorFinding::Severity severity) const {
    return static_cast<std::size_t>(std::ranges::count(findings, severity, &DoctorFinding::severity));
}

Request Examination::revealed_cure() const {
    Request request = cure;
    for (spec::UserRequirement& each : request.wanted.requirements) {
        if (each.source) {
            each.source->url = base::revealed(each.source->url);
        }
    }
    return request;
}

void Examination::give_up() {
    for (DoctorFinding& finding : findings) {
        if (finding.severity == DoctorFinding::Severity::Fixable ||
            finding.severity == DoctorFinding::Severity::Searchable) {
            finding.severity = DoctorFinding::Severity::Manual;
        }
        if (finding.severity == DoctorFinding::Severity::Manual &&
            (finding.remedy.empty() || base::contains(finding.remedy, "doctor --fix"))) {
            finding.remedy =
                "rwheel has no cure; update or remove what needs that package, which `rwheel why NAME` shows";
        }
    }
}

bool Examination::healthy() const {
    return count(DoctorFinding::Severity::Advice) == findings.size();
}

std::string Examination::to_string() const {
    std::string text;
    for (const DoctorFinding& finding : findings) {
        text += fmt::format("{}: {}\n", finding.severity == DoctorFinding::Severity::Advice ? "note" : "problem",
                            finding.text);
        text += finding.remedy.empty() ? "" : fmt::format("  remedy: {}\n", finding.remedy);
    }
    const std::size_t fixable = count(DoctorFinding::Severity::Fixable);
    const std::size_t problems = findings.size() - count(DoctorFinding::Severity::Advice);
    text += fmt::format("Examined {}: {}",
                        environment.empty()
                            ? "the machine"
                            : fmt::format("{} in {}", base::counted(packages, "package"), base::to_text(environment)),
                        healthy() ? "no problems" : base::counted(problems, "problem"));
    std::vector<std::string> offers;
    if (fixable > 0) {
        offers.push_back(fmt::format("can mend {}", fixable));
    }
    if (const std::size_t searchable = count(DoctorFinding::Severity::Searchable); searchable > 0) {
        offers.push_back(fmt::format("will try other versions for {}", searchable));
    }
    return text + (offers.empty() ? "\n" : fmt::format("; `rwheel doctor --fix` {}\n", base::join(offers, ", and ")));
}

base::Json Examination::to_json() const {
    base::Json::Array problems;
    base::Json::Array notes;
    for (const DoctorFinding& finding : findings) {
        (finding.severity == DoctorFinding::Severity::Advice ? notes : problems).push_back(finding.to_json());
    }
    return base::Json::Object{{"environment", base::Json::text_or_null(base::to_text(environment))},
                              {"healthy", healthy()},
                              {"packages", packages},
                              {"problems", std::move(problems)},
                              {"notes", std::move(notes)}};
}

} // namespace rwheel::ops
