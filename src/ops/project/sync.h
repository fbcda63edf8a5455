#pragma once

#include "gpu/hardware.h"
#include "ops/changes.h"
#include "ops/project/workspace.h"
#include "ops/pythons/choice.h"
#include "ops/solve.h"

namespace rwheel::ops {

struct SyncOptions {
    enum class Lock { IfFresh, MustBeFresh, AsItIs };

    ProjectParts parts;
    Lock lock = Lock::IfFresh;
    bool editable = true;
    /// The command itself names constraints, overrides or exclusions, of which the lock knows nothing.
    bool adds_limits = false;
};

/// A package that is not as the lock has it.
struct Departure {
    spec::PackageName name;
    std::string locked;
    /// Empty if it is left out.
    std::string taken;
    std::string reason;

    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// A workspace as a request, for one target.
class ProjectRequest {
public:
    /// `settings` are the options and indexes. Throws if the lock's torch cannot use the card, unless they retarget.
    ProjectRequest(const Context& context, const Workspace& workspace, const SyncOptions& options, Request settings,
                   const spec::Target& target);

    [[nodiscard]] const Request& request() const { return request_; }
    [[nodiscard]] const std::vector<Departure>& departures() const { return departures_; }

    /// Gives up one more thing of the lock that stands in the new torch's way. False if there is none.
    bool loosen(const resolver::NoSolution& failure);

private:
    void follow_lock(const spec::UvLock& lock, const SyncOptions& options, const spec::Target& target);
    void retarget(const spec::UvLock& lock, const SyncOptions& options, const spec::Target& target,
                  const std::string& why);
    void leave_out_other_vendors();
    /// Null unless it serves only another vendor's GPUs.
    [[nodiscard]] const gpu::VendorPackage* other_vendors(const spec::PackageName& name, bool is_pure) const;
    void add_locked(const spec::UvLock::Package& package, const SyncOptions& options, const spec::Target& target);
    [[nodiscard]] std::string why_unusable(const std::vector<const spec::UvLock::Package*>& packages,
                                           spec::Os system) const;
    [[nodiscard]] std::string extra_for_card(const spec::UvLock& lock, const spec::Target& target) const;

    const Context& context_;
    const Workspace& workspace_;
    Request request_;
    gpu::Hardware hardware_;
    std::vector<Departure> departures_;
};

struct SyncResult {
    Changes changes;
    std::vector<Departure> departures;
};

/// What the last sync of an environment was, in `.rwheel/project.json`. It can be done without.
struct SyncRecord {
    /// Of the workspace, the parts, the limits, the interpreter and what was installed afterwards.
    std::string stamp;
    bool was_exact = false;
    bool retargets = false;
    ProjectParts parts;
    /// `--gpu`.
    std::string gpu;
    /// See `Context::machine_stamp`.
    base::Json machine;

    static SyncRecord load(const env::Environment& environment);
    void save(const env::Environment& environment) const;
};

/// Whether its environment has a retargeted or held torch, which a sync by uv would replace.
bool has_own_torch(const Workspace& workspace);

/// For a new environment of `workspace`, which must outlive the result. `asked` is the user's version, or empty.
PythonNeeds python_needs_of(const Workspace& workspace, const SyncOptions& options, const Request& settings,
                            const std::string& asked);

/// Makes the environment what the workspace asks for. Nothing but a few times of files is read if it is so already.
SyncResult sync_project(const Context& context, const env::Environment& environment, const Workspace& workspace,
                        const SyncOptions& options, Request settings, const ChangeOptions& change);

} // namespace rwheel::ops
