#pragma once

#include "env/packages/installed.h"
#include "env/verify/diagnosis.h"

#include <unordered_map>

namespace rwheel::env {

/// A distribution of which another version may cure a failure.
struct Suspect {
    spec::PackageName name;
    /// The one whose code needs it to be otherwise. It is `name` itself if no other is concerned.
    spec::PackageName needed_by;
    /// The name that it lacks; empty if the failure is of another kind.
    std::string missing;
    /// Whether the exception or a signature names it. Any other was only near the failure.
    bool is_certain = false;
    /// The module that lacks the name, if that is known.
    std::string module;
};

struct Blame {
    /// The distribution in which the failure arose, which may be another than the one checked.
    spec::PackageName origin;
    /// Likeliest first.
    std::vector<Suspect> suspects;
};

/// Tells from the files that a failure speaks of whose fault it is.
class Investigator {
public:
    explicit Investigator(const Installed& installed) : installed_(installed) {}

    Blame blame(const spec::PackageName& checked, const CheckResult& result, const Diagnosis& diagnosis);
    std::optional<spec::PackageName> owner_of(const std::string& file);

private:
    /// The distributions that the traceback passes through, starting with `checked`.
    std::vector<spec::PackageName> path_of(const spec::PackageName& checked, const CheckResult& result);

    const Installed& installed_;
    /// Read on first use, as most verifications find no failure.
    std::unordered_map<std::string, spec::PackageName> owners_;
};

} // namespace rwheel::env
