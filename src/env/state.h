#pragma once

#include "base/text/json.h"
#include "env/environment.h"
#include "gpu/mask.h"
#include "spec/name.h"
#include "spec/requirement.h"
#include "spec/version.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace rwheel::env {

/// A distribution as history names it.
struct Release {
    std::string name;
    std::string version;

    [[nodiscard]] base::Json to_json() const;
    [[nodiscard]] std::string to_string() const { return name + "==" + version; }
    bool operator==(const Release&) const = default;
};

/// What the checks of a change must know, and can learn only while it is made.
struct PendingChecks {
    std::set<spec::PackageName> requested;
    std::set<spec::PackageName> orphans;
    std::set<spec::PackageName> lost_data;
    std::set<std::string> former_modules;
};

struct HistoryEntry {
    enum class Outcome { Committed, RolledBack, Undone };

    std::int64_t id = 0;
    std::int64_t time = 0;
    std::string command;
    /// The requirements file that it installed, or else the folder that it ran in.
    std::string owner;
    Outcome outcome = Outcome::Committed;
    std::vector<Release> installed;
    std::vector<Release> removed;
    /// Why it was rolled back.
    std::string reason;
    /// For an undo, the entry that it took back.
    std::int64_t undoes = 0;
    /// The size of the files that it replaced.
    std::uint64_t replaced_bytes = 0;
    /// The folder in `.rwheel/work` that keeps them; empty once they are gone.
    std::string work_folder;
    /// For a change of Python, the folder in the venv that holds what it was; empty if that is not known.
    std::optional<std::string> former_venv;
    /// Set while its checks are deferred.
    std::optional<PendingChecks> pending;
    /// For a repair after such checks, the entry that it is a part of.
    std::int64_t mends = 0;

    /// Whether it is a change that has not been taken back.
    [[nodiscard]] bool stands() const { return outcome == Outcome::Committed && undoes == 0; }
    /// Of all that it installed or removed.
    [[nodiscard]] std::set<spec::PackageName> names() const;
    [[nodiscard]] base::Json to_json() const;
};

/// What some changes came to for one package. A version is empty where it was absent.
struct Move {
    std::string was;
    std::string is;
};

/// By owner and package.
using Moves = std::map<std::string, std::map<spec::PackageName, Move>>;

/// Adds an entry that is later than all in `moves`, if it stands.
void add_moves(const HistoryEntry& entry, Moves& moves);

/// What rwheel knew when it installed a distribution. It is void once another version is installed.
struct Provenance {
    std::string version;
    /// Of its wheel.
    std::string sha256;
    /// Why this build was chosen; ops/ writes and reads it.
    base::Json choice;
    /// Its last verification in words, and when that was; empty if there has been none.
    std::string verification;
    std::int64_t verified_at = 0;
    /// For an extension, what it was built for; backend/ writes and reads it.
    base::Json extension;
};

struct UserRequest {
    std::string requirement;
    /// "requirements.txt:3" or "the command line".
    std::string origin;
    /// That file, or else the folder that the command ran in; empty if it is not known.
    std::string owner;

    /// "/work/requirements.txt:3", or "the command line in /work".
    [[nodiscard]] std::string source() const;
    bool operator==(const UserRequest&) const = default;
};

using Requests = std::map<spec::PackageName, std::vector<UserRequest>>;

/// What a repair has found a release to need. It lasts while that release is installed.
struct LearnedBound {
    spec::PackageName of;
    spec::Version version;
    spec::Requirement requirement;
    /// Whether the release needs that package without declaring it.
    bool adds = false;
    /// Follows the name and version: "needs url_quote, which werkzeug dropped in 3".
    std::string reason;

    /// Whether both are of one distribution and limit one package.
    [[nodiscard]] bool replaces(const LearnedBound& other) const {
        return of == other.of && requirement.name == other.requirement.name;
    }
};

/// What an environment remembers, in `.rwheel/state.json`.
///
/// The file is one JSON object with a `version` and a member for each field below. It is replaced by a rename after a
/// sync, so it is never torn; that rename is also what commits a transaction. A newer version is refused.
/// Release 0.2.0 kept `project` and `failures` in files beside it, which are read until the state is next saved.
struct State {
    /// The torch backend; backend/ writes and reads it.
    base::Json backend;
    std::set<spec::PackageName> holds;
    /// What each owner last asked of each name.
    Requests requested;
    std::vector<LearnedBound> bounds;
    std::map<spec::PackageName, Provenance> packages;
    /// What programs need in order to get the card that torch is for, and whether the user has forbidden setting it.
    std::optional<gpu::Mask> mask;
    bool mask_is_off = false;
    /// What a project's last sync has chosen, and what the last setup has tried in vain; ops/ writes and reads them.
    /// The first is null in a copy that an undo finds from before the state had it.
    base::Json project = base::Json::Object();
    base::Json failures;
    /// Oldest first.
    std::vector<HistoryEntry> history;
    /// What the entries that have left the history did, so that all of one owner's can still be found.
    Moves older_moves;

    static constexpr const char* file_name = "state.json";

    static base::Path file_of(const Environment& environment);
    /// An environment that rwheel has never changed has an empty state.
    static State load(const Environment& environment);
    /// The same, without starting its Python, which may be gone.
    static State of_venv(const base::Path& venv);
    static State read(const base::Path& file);
    /// The caller holds the environment's lock.
    void save(const Environment& environment) const;
    void write(const base::Path& file) const;

    [[nodiscard]] base::Json to_json() const;
    [[nodiscard]] std::int64_t next_id() const { return history.empty() ? 1 : history.back().id + 1; }
    /// The entries that stand, from the first whose checks are deferred; empty if there is none.
    [[nodiscard]] std::vector<HistoryEntry> unjudged() const;
    /// Null unless rwheel installed that very version.
    [[nodiscard]] const Provenance* provenance_of(const spec::PackageName& name, const spec::Version& version) const;
    /// Adds to the history under the next id, and forgets what is more than 100 entries back.
    void record(HistoryEntry entry);
};

} // namespace rwheel::env
