#pragma once

#include "spec/name.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace rwheel::env {

/// An import of another's module that an application, or a plug-in of one, makes as it loads.
struct Use {
    std::string user;
    std::string module;
    /// For `from MODULE import NAME`; else empty. `Row.style` is a class's attribute, and `load(path)` an argument.
    std::string name;
    /// "nodes.py:12".
    std::string place;
    /// Whether it may fail for the sake of what the application itself needs.
    bool is_plugins = false;
    /// The one that has had the module, whose other releases may not.
    std::optional<spec::PackageName> distribution;
    /// Whether it is tried even if it is of the torch set. It is then no reason to refuse that torch.
    bool tries_torch = false;
};

/// Something to try in the environment's interpreter.
struct Check {
    /// `Devices` starts the GPU's runtime. Those after it compute there, and compare with the CPU.
    /// The last three are of any package's use of the GPU; see gpu_users.h.
    enum class Kind { Import, Devices, Kernels, Convolution, Attention, BatchNorm, Code, Libraries, Call };

    Kind kind = Kind::Import;
    spec::PackageName distribution;
    std::vector<std::string> modules;
    /// Run after the imports, to make a lazy package load.
    std::vector<std::string> statements;
    /// There are no statements until all of these are installed.
    std::vector<spec::PackageName> awaited;
    /// Those of its console scripts, which come last.
    std::vector<std::string> script_modules;
    /// If set, the check is only of whether the first module has this name.
    std::string name;
    /// torch's name for the GPU ("cuda", "xpu", "mps"), and the architectures that the build is for.
    std::string device;
    std::vector<std::string> targets;
    bool targets_are_present = false;
    /// If there are any, `modules` are only the probers of these distributions' checks; see `ImportRecords`.
    std::set<spec::PackageName> stands_for;
    /// By its metadata or its last trace.
    bool loads_torch = false;
    /// Those of its modules. They count as scripts do, and come before them so that no broken script hides one.
    std::vector<Use> uses;
    /// Whether an extra that is not installed may be what a script's absent module belongs to; none of
    /// `expected_modules` can.
    bool lacks_extra = false;
    std::vector<std::string> expected_modules;
};

/// What one exception of a chain tells of who is at fault.
struct Clues {
    /// The files of its traceback, outermost first.
    std::vector<std::string> frames;
    /// The name that it is for want of, and the file of the module that lacks it; often empty.
    std::string missing;
    std::string holder;
    /// That module; empty if it is an object that lacks the name.
    std::string module;
    /// The files that define what the failing line names.
    std::vector<std::string> named;
};

struct CheckResult {
    /// `Crashed` is by a signal or a system exception, and `Exited` with a status of its own choosing.
    enum class Status { Passed, Skipped, Raised, Exited, Crashed, TimedOut };

    Status status = Status::Passed;
    /// "Type: message" for the exception and each behind it; or how the process died, or why it was skipped.
    std::vector<std::string> errors;
    /// Of the same exceptions, but starting with the one that was raised first.
    std::vector<Clues> clues;
    /// A module or distribution that it needed, and that nothing installed has.
    std::string absent;
    bool absent_is_stdlib = false;
    std::string traceback;
    /// Whether it was raised on a GPU that torch had found and begun to use.
    bool was_computing = false;
    /// That GPU's target, if it is none of those that the build is for.
    std::string other_target;
    /// Whether the package itself imported, and a console script's module did not.
    bool in_script = false;
    /// See `ImportRecords`; empty if it ended the process.
    std::vector<std::string> trace;
    /// Those of its own packages' modules that it loaded.
    std::vector<std::string> loaded;
    /// The top-level modules that earlier checks had loaded, where they share a process.
    std::vector<std::string> preloaded;
    /// For words of the trace that are no loaded module, the modules that looked for them as they loaded, and those
    /// that led to these from torch. "" is among them if one was loaded in another way.
    std::map<std::string, std::vector<std::string>> probers;
    /// The targets of the GPUs that torch lists, in its order.
    std::vector<std::string> devices;
    /// Which of the check's uses failed, counting from 1.
    std::size_t failed_use = 0;
    /// What its error speaks of and checks are not given, such as "the variable HF_TOKEN".
    std::string withheld;

    [[nodiscard]] bool failed() const noexcept { return status != Status::Passed && status != Status::Skipped; }
};

} // namespace rwheel::env
