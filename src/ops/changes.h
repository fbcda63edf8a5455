#pragma once

#include "backend/solution.h"
#include "base/text/json.h"
#include "env/packages/payload.h"
#include "env/state.h"

#include <chrono>
#include <map>
#include <string>
#include <vector>

namespace rwheel::ops {

enum class VerifyMode {
    Full,
    Imports, ///< Leaves out the GPU check.
    Warn,    ///< Checks everything, and never rolls back.
    Off,
};

/// How a command that changes an environment goes about it.
struct ChangeOptions {
    bool dry_run = false;
    VerifyMode verify = VerifyMode::Full;
    /// For each distribution's import.
    std::chrono::seconds verify_timeout{60};
    env::LinkMode link_mode = env::LinkMode::Clone;
    bool compile_bytecode = false;
    /// `--no-compile`: not even the checks leave any.
    bool forbids_bytecode = false;
    bool break_system_packages = false;
    /// As in pip, a `--target` folder keeps the modules that no package has put there.
    bool keeps_users_modules = false;
    /// Whether to fill `Changes::kept`, and `Changes::report`.
    bool lists_kept = false;
    bool wants_report = false;
    /// Whether other versions are tried when an import fails.
    bool repair = true;
    /// Whether the environment may set a mask; nothing leaves that as it was.
    std::optional<bool> gpu_mask;
    /// What to run to install in spite of a failed check, where the caller is a launcher and cannot add a flag.
    std::string command_to_insist;
    /// Whether the caller's imports will wait for a verdict, so that the checks may be deferred.
    bool may_defer = false;
    /// What history is to give as the command and the owner, where those of the process would mislead.
    std::string title;
    std::string owner;
    /// See `HistoryEntry`.
    std::int64_t mends = 0;
};

struct Addition {
    env::Release release;
    /// As it was before any mirror, and without secrets; empty for a placeholder, or for what `undo` brought back.
    std::string url;
    /// For a placeholder, the distribution that satisfies its name.
    std::string satisfied_by;
    /// Of its file; known only in a dry run, and not always.
    std::optional<std::uint64_t> size;
};

/// A requirement that what is installed already meets.
struct Kept {
    std::string requirement;
    std::string version;
    std::string location;
    /// Who requires it; empty for the user.
    std::string dependent;
};

/// A repository's line that has given way.
struct MovedLine {
    spec::Requirement line;
    /// Empty if the package is left out.
    std::string version;
    std::string reason;

    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// A package that stands, though it cannot use the GPU.
struct GpuLack {
    std::string name;
    std::string version;
    std::string text;
};

/// What a command did to an environment, or would do. Both lists are sorted by name, and an upgrade is in both.
struct Changes {
    std::vector<Addition> install;
    std::vector<env::Release> remove;
    /// In a dry run, how much would be downloaded, in words.
    std::string download;
    /// What a repair has learned, and how many other sets of versions it tried.
    std::vector<env::LearnedBound> repairs;
    int trials = 0;
    std::vector<GpuLack> without_gpu;
    /// What of the goal has given way, and the releases that were ruled out on the way.
    std::vector<resolver::Concession> concessions;
    std::vector<resolver::Exclusion> ruled_out;
    std::vector<MovedLine> moved;
    /// By name, how each package that comes or goes spells it itself.
    std::map<std::string, std::string> spellings;
    std::vector<Kept> kept;
    /// What is installed, as the items of pip's installation report.
    base::Json::Array report;

    [[nodiscard]] Changes with_sizes(const backend::Solution& solution) &&;
    /// Adds what another transaction has removed.
    void add_removals(const Changes& other);
    [[nodiscard]] bool empty() const noexcept { return install.empty() && remove.empty(); }
    /// `install` leaves out placeholders, which are under `satisfied`.
    [[nodiscard]] base::Json to_json() const;
};

} // namespace rwheel::ops
