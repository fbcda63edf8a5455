#pragma once

#include "env/verify/blame.h"
#include "env/verify/check_runner.h"
#include "env/verify/diagnosis.h"
#include "env/verify/import_records.h"
#include "gpu/mask.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::env {

/// What a failed check is weighed against.
struct Circumstances {
    enum class Before { Absent, Worked, WasBroken };

    Check::Kind kind = Check::Kind::Import;
    Before before = Before::Absent;
    /// An uninstall or --no-deps, where the user has taken charge of what else is needed.
    bool lenient = false;
    /// The user named this distribution.
    bool requested = false;
    /// The backend changed as asked and its torch set works, and this distribution is not of that set.
    bool left_behind_by_backend = false;
    /// Only a console script's module fails.
    bool in_script = false;
};

enum class Ruling {
    GpuSkipped,
    Warn,
    /// Warn, and offer `doctor --fix`: rolling back would strand the user on the old backend.
    OfferDoctor,
    RollBack,
};

/// The first rule that fits decides.
Ruling rule_on(Diagnosis::Kind failure, const Circumstances& circumstances);

/// A check that did not pass.
struct Finding {
    Check::Kind kind = Check::Kind::Import;
    spec::PackageName distribution;
    std::string version;
    Diagnosis diagnosis;
    std::string traceback;
    Blame blame;
    bool in_script = false;
    Circumstances::Before before = Circumstances::Before::Absent;
    Ruling ruling = Ruling::Warn;
    /// Its last check failed in the same words, so the user has been told.
    bool is_repeat = false;
    /// For a check on the GPU: it passed before the change.
    bool gpu_worked = false;
    /// Set if it imports, and only this fails.
    std::optional<Use> use;
    /// For `Check::Kind::Code`: it has kernels only for another vendor's GPUs.
    bool is_for_other_vendor = false;

    [[nodiscard]] bool is_of_gpu_use() const { return kind >= Check::Kind::Code; }
    /// "torchao 0.17.0 does not import: AttributeError: ...", with the cause on a line of its own if it is known.
    [[nodiscard]] std::string to_string() const;
};

struct Verdict {
    /// The distributions that were imported, whatever came of it.
    std::vector<spec::PackageName> imported;
    bool gpu_passed = false;
    /// The targets of the GPUs that programs get, in their order.
    std::vector<std::string> gpus;
    /// Whether a search has shown which mask the GPU needs; that is `mask`, or none.
    bool found_mask = false;
    std::optional<gpu::Mask> mask;
    std::vector<Finding> findings;
    /// To be saved if the change stands.
    std::optional<ImportRecords> records;

    /// Takes in the verdict on an addition, which has had no part in the programs' own imports.
    void add(Verdict later);
    [[nodiscard]] bool must_roll_back() const;
    /// Null unless its import failed.
    [[nodiscard]] const Finding* failure_of(const spec::PackageName& name) const;
};

} // namespace rwheel::env
