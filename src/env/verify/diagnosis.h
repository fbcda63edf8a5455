#pragma once

#include "catalogue/catalogue.h"
#include "env/verify/check_runner.h"

#include <optional>
#include <string>

namespace rwheel::env {

/// What a failed check means.
struct Diagnosis {
    enum class Kind {
        /// The package may be sound: this machine lacks a distribution, a library, a display or configuration.
        Lacking,
        /// The GPU is absent, not accessible or out of memory.
        NoGpu,
        /// Built for another torch or NumPy, or needs an operator that this torch lacks.
        Abi,
        Crash,
        Other,
    };

    Kind kind = Kind::Other;
    /// The exception of the chain that tells most, on one line.
    std::string error;
    /// Either may be empty.
    std::string cause;
    std::string remedy;
    /// The distribution at fault, where the error's text implies one.
    std::optional<spec::PackageName> culprit;
    /// The module that it needs and that nothing installed has, if that is the cause.
    std::string absent;
    /// The one that supplies the name which it lacks; most often null.
    const catalogue::Alias* alias = nullptr;
    /// The releases that bring along the system library which it lacks.
    std::optional<spec::Requirement> bundled_in;
};

/// Judges first by how the process ended, and then by the whole chain of exceptions, since packages raise again under
/// other types.
Diagnosis diagnose(Check::Kind check, const CheckResult& result, const catalogue::Catalogue& catalogue);

} // namespace rwheel::env
