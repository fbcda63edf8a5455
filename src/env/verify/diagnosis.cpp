#include "env/verify/diagnosis.h"

#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

#include <algorithm>
#include <array>

namespace rwheel::env {
namespace {

using Kind = Diagnosis::Kind;

/// A failure that any Python package may have. Those of torch and its companions are in the catalogue.
struct Symptom {
    /// In lower case; any one of them identifies it.
    std::vector<std::string_view> texts;
    Kind kind;
    std::string_view cause;
    std::string_view remedy;
};

const std::vector<Symptom>& symptoms() {
    static const std::vector<Symptom> all{
        {{"cannot open shared object file", "specified module could not be found", "could not find module '",
          "library not loaded", "cannot load library", "could not load library", "unable to load library",
          "library not found", "library was not found", "shared library", "failed to find lib", "unable to find lib",
          "could not find lib", "version `glibc", "version `cxxabi"},
         Kind::Lacking,
         "it needs a system library that is not installed",
         "install that library with your system's package manager"},
        {{"no gpu", "requires a gpu", "need a gpu", "needs a gpu", "active drivers"},
         Kind::NoGpu,
         "it needs a GPU to be imported",
         "run the program on a machine that has one"},
        {{"'display'", "$display", "display name", "to display", "open display", "no display", "displaynameerror",
          "x server", "x connection", "xauthority", "qt.qpa"},
         Kind::Lacking,
         "it needs a display to be imported",
         "start the program from a desktop, or under `xvfb-run`"},
        {{"improperlyconfigured", "not configured", "environment variable", "api key", "api_key", "credentials",
          "config file", "configuration file", "configurationerror", "missing configuration", "no configuration",
          "configuration is", "configuration not", "configure ", "eoferror: eof when reading"},
         Kind::Lacking,
         "it needs configuration before it is imported",
         "set it up as its documentation says"},
        {{"urlopen error", "connectionerror", "connecterror", "gaierror", "max retries exceeded"},
         Kind::Lacking,
         "it needs the network to be imported",
         "import it once where the network can be reached"},
        {{"'pip', 'install'", "pip install' returned", "'-m', 'pip'", "'-m', 'uv'", "'rwheel', 'install'"},
         Kind::Lacking,
         "it runs an installer as it is imported, which is not let through during an install",
         "install what it asks for"},
        {{"undefined symbol", "symbol not found", "specified procedure could not be found", "binary incompatibility",
          "compiled against api version", "compiled against abi version"},
         Kind::Abi,
         "it was built against another version of a library that it loads",
         "install a version that was built for the packages in this environment"},
        // Windows words the rest of this message in the user's language.
        {{"dll load failed"},
         Kind::Lacking,
         "it needs a DLL that is not installed",
         "install the Microsoft Visual C++ Redistributable, or the library that its documentation names"},
    };
    return all;
}

/// Such an error quotes a name from the code, which may be spelled like any symptom: `Credentials`, or `display`.
bool tells_of_name(std::string_view error) {
    constexpr std::array phrases{"cannot import name", "has no attribute", "No module named", "keyword argument '",
                                 "positional argument"};
    return error.starts_with("NameError: ") ||
           std::ranges::any_of(phrases, [&](const char* it) { return base::contains(error, it); });
}

/// Its errors, or the last words of a process that ended, without those about a name that the code lacks.
std::vector<std::string_view> errors_of_circumstance(const CheckResult& result) {
    std::vector<std::string_view> errors;
    if (result.status == CheckResult::Status::Exited) {
        errors = base::split_lines(result.traceback);
    }
    for (std::size_t i = 0; i < result.errors.size(); ++i) {
        const Clues* clues = i < result.clues.size() ? &result.clues[result.clues.size() - 1 - i] : nullptr;
        if (clues == nullptr || clues->missing.empty() || clues->module.empty()) {
            errors.emplace_back(result.errors[i]);
        }
    }
    std::erase_if(errors, tells_of_name);
    return errors;
}

std::optional<Diagnosis> from_symptoms(const std::string& text, const catalogue::Catalogue& catalogue) {
    const std::string lower = base::to_lower(text);
    const auto appears = [&](std::string_view part) { return base::contains(lower, part); };
    const auto is_missed = [&](const catalogue::Vendor& vendor) {
        return std::ranges::any_of(vendor.absence_texts, appears);
    };
    for (const Symptom& symptom : symptoms()) {
        if (std::ranges::any_of(symptom.texts, appears) ||
            (symptom.kind == Kind::NoGpu && std::ranges::any_of(catalogue.vendors, is_missed))) {
            return Diagnosis{
                .kind = symptom.kind, .cause = std::string(symptom.cause), .remedy = std::string(symptom.remedy)};
        }
    }
    return std::nullopt;
}

Kind kind_of(catalogue::FailureClass failure) {
    switch (failure) {
    case catalogue::FailureClass::Abi:
        return Kind::Abi;
    case catalogue::FailureClass::SystemLibrary:
        return Kind::Lacking;
    case catalogue::FailureClass::GpuAbsent:
        return Kind::NoGpu;
    default:
        return Kind::Other;
    }
}

Diagnosis from_absence(const CheckResult& result) {
    if (result.absent_is_stdlib) {
        return {.kind = Kind::Lacking,
                .cause = fmt::format("this Python was built without `{}`", result.absent),
                .remedy = "install that part of Python with your system's package manager"};
    }
    return {.kind = Kind::Lacking,
            .cause = fmt::format("it imports `{}`, which is not installed", result.absent),
            .remedy = fmt::format("install the package that provides `{}`", result.absent),
            .absent = result.absent};
}

/// `os.environ[name]` fails inside the os module, with nothing but the name for a message.
bool lacks_variable(const CheckResult& result) {
    return std::ranges::any_of(result.clues, [](const Clues& clues) {
        const std::string_view file = clues.frames.empty() ? std::string_view() : clues.frames.back();
        return file == "<frozen os>" || file.ends_with("/os.py") || file.ends_with("\\os.py");
    });
}

std::optional<Diagnosis> from_catalogue(const std::string& text, const catalogue::Catalogue& catalogue) {
    const catalogue::Signature* known = catalogue.diagnose(text);
    if (known == nullptr) {
        return std::nullopt;
    }
    return Diagnosis{.kind = kind_of(known->kind),
                     .cause = known->cause,
                     .remedy = known->remedy,
                     .culprit = known->culprit,
                     .bundled_in = known->bundled_in};
}

/// Nothing that it printed first excuses it, though that may tell which package was built for another torch.
Diagnosis explain_crash(const CheckResult& result, const catalogue::Catalogue& catalogue) {
    auto known = from_catalogue(result.traceback, catalogue);
    if (known && (known->kind == Kind::Abi || known->kind == Kind::Other)) {
        known->kind = known->kind == Kind::Abi ? Kind::Abi : Kind::Crash;
        return std::move(*known);
    }
    return {.kind = Kind::Crash};
}

Diagnosis explain(Check::Kind check, const CheckResult& result, const catalogue::Catalogue& catalogue) {
    using Status = CheckResult::Status;
    const bool on_gpu = check != Check::Kind::Import;
    if (result.status == Status::TimedOut) {
        return {.kind = on_gpu ? Kind::Other : Kind::Lacking,
                .cause = on_gpu ? "the GPU hangs" : "",
                .remedy = "if it is only slow, give it longer with --verify-timeout"};
    }
    const bool exited = result.status == Status::Exited;
    if (result.status == Status::Crashed || (exited && on_gpu)) {
        return explain_crash(result, catalogue);
    }
    const std::string text = exited ? result.traceback : base::join(result.errors, "\n");
    // Once the GPU is in use, an error that only mentions its driver or a library is the kernel's failure.
    if (result.was_computing) {
        return from_catalogue(text, catalogue).value_or(Diagnosis{});
    }
    if (!result.absent.empty()) {
        return from_absence(result);
    }
    if (auto known = from_catalogue(text, catalogue)) {
        return std::move(*known);
    }
    const std::vector<std::string_view> circumstances = errors_of_circumstance(result);
    auto general = from_symptoms(base::join(circumstances, "\n"), catalogue);
    if (!result.withheld.empty() && !circumstances.empty() && (!general || general->kind != Kind::Abi)) {
        return {.kind = Kind::Lacking,
                .cause = fmt::format("it may need {}, which rwheel keeps from an import check", result.withheld),
                .remedy = "import it yourself to see whether it works"};
    }
    if (general) {
        return std::move(*general);
    }
    if (base::contains(text, "KeyError") && lacks_variable(result)) {
        return *from_symptoms("environment variable", catalogue);
    }
    return {.kind = exited ? Kind::Crash : Kind::Other};
}

} // namespace

Diagnosis diagnose(Check::Kind check, const CheckResult& result, const catalogue::Catalogue& catalogue) {
    constexpr std::size_t longest_error = 400;
    Diagnosis diagnosis = explain(check, result, catalogue);
    if (!result.other_target.empty() && diagnosis.kind != Kind::NoGpu) {
        diagnosis.cause =
            fmt::format("the GPU that torch sees is {}, which this build is not for", result.other_target);
        diagnosis.remedy =
            fmt::format("run `rwheel install torch --gpu {}`, or let torch see the other GPU", result.other_target);
    }
    for (const Clues& it : result.clues) {
        if (diagnosis.alias == nullptr && !it.missing.empty()) {
            diagnosis.alias = base::contains(it.missing, ".") ? catalogue.alias_for(it.missing)
                                                              : catalogue.alias_for(it.module, it.missing);
        }
    }
    // The innermost exception is the fault itself, unless it is only a failed try that the package went on from.
    const auto is_telling = [&](const std::string& error) {
        return catalogue.diagnose(error) != nullptr || (!tells_of_name(error) && from_symptoms(error, catalogue));
    };
    const auto telling = std::find_if(result.errors.rbegin(), result.errors.rend(), is_telling);
    const std::string& error = telling != result.errors.rend() ? *telling : result.errors.at(0);
    diagnosis.error = base::join(base::split_words(base::without_variables(error)), " ").substr(0, longest_error);
    return diagnosis;
}

} // namespace rwheel::env
