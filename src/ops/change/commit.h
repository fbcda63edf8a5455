#pragma once

#include "base/error.h"
#include "env/mask/override_guard.h"
#include "env/verify/early_bytecode.h"
#include "env/verify/verdict.h"
#include "env/verify/verification.h"
#include "ops/change/locked_environment.h"
#include "wheel/stored_wheel.h"

#include <memory>

namespace rwheel::ops {

/// A change with everything fetched and built, so that only the disk and verification can still stop it.
struct PreparedChange {
    Changes summary;
    env::Change files;
    /// What the environment will remember if the change stands.
    env::State state;
    std::vector<wheel::StoredWheel> wheels;
    /// Some of `files` come from here, until they are staged.
    std::shared_ptr<env::EarlyBytecode> early_bytecode;
    /// `changed` and `former_modules` follow from the rest.
    env::ChangeFacts facts;
    /// The history entry that it takes back, if it is an undo.
    std::int64_t undoes = 0;
    /// See `HistoryEntry`; empty for the current folder.
    std::string owner;
    /// Whether the mask in `state` has just been tried on this hardware.
    bool mask_is_fresh = false;
    std::vector<env::Use> uses;
    /// See `LinkMode::Borrow`.
    bool borrows = false;
};

/// The history entry of a change that stands.
env::HistoryEntry history_entry(const LockedEnvironment& place, const PreparedChange& change);

/// Tries imports in the environment, with the application's modules in reach of those that need them.
env::Verifier verifier_for(const Context& context, const env::Environment& environment, const env::State& state,
                           const ChangeOptions& options, std::vector<env::Use> uses, const base::Path& scratch);

/// Notes in `state` what came of each import.
void remember(const env::Verdict& verdict, env::State& state);
/// The findings as warnings, and what was verified in `time`.
void report(const env::Verdict& verdict, bool gpu_works, const std::string& time, base::Reporter& reporter);

/// A change that is in place in `transaction`, and so is reverted unless it is committed.
class AppliedChange {
public:
    AppliedChange(const LockedEnvironment& place, env::Transaction& transaction, PreparedChange change,
                  VerifyMode mode);

    [[nodiscard]] PreparedChange& change() { return change_; }
    /// Empty if verification is off.
    [[nodiscard]] env::Verdict verify();
    /// Adds wheels that have arrived since, and brings `verdict` up to date. False, with nothing done, if they would
    /// replace files.
    [[nodiscard]] bool extend(PreparedChange more, env::Verdict& verdict);
    /// Keeps what the checks have compiled, for the next environment or the next trial.
    void keep_bytecode() const;
    /// Reports the verdict's findings as warnings.
    void commit(const env::Verdict& verdict);
    /// False if it changes torch, or what runs as Python starts and so before any import can be held back.
    [[nodiscard]] bool can_be_deferred() const;
    /// Has `commit` leave the checks pending.
    void defer();

private:
    [[nodiscard]] env::Verdict verify(const env::ChangeFacts& facts, const std::vector<env::Use>& uses,
                                      std::optional<env::ImportRecords> records);

    const LockedEnvironment& place_;
    env::Transaction& transaction_;
    PreparedChange change_;
    VerifyMode mode_;
    bool changes_start_ = false;
    bool is_deferred_ = false;
    std::optional<env::OverrideGuard> guard_;
    std::string done_;
    std::chrono::duration<double> checking_time_{};
};

/// For a change that no repair follows. Applies it, verifies it, and commits it; or rolls it back and throws.
void commit(LockedEnvironment& place, env::Transaction& transaction, PreparedChange change, VerifyMode mode);

} // namespace rwheel::ops
