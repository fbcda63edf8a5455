#pragma once

#include "base/fs/path.h"
#include "ops/context.h"
#include "spec/direct_url.h"

#include <optional>
#include <string>

namespace rwheel::ops {

/// A remote repository, through a bare copy in the cache at `git-v1/HASH-OF-URL/`. It runs the user's own git, so
/// their credential helpers and SSH keys apply.
///
/// Nothing from a URL can become an option: URLs follow `--`, and revisions stand inside a refspec or are hexadecimal.
class GitRepository {
public:
    GitRepository(const Context& context, const spec::DirectUrl& source);

    /// The source's commit, or else the one that its revision names now. A commit already in the cache needs no
    /// request, and offline a name means what it meant last time.
    /// With a date, a branch means what it did then.
    [[nodiscard]] std::string fetch(std::optional<std::int64_t> date) const;
    /// The text of a file at a commit that has been fetched; nothing if it has none.
    [[nodiscard]] std::optional<std::string> read_file(const std::string& commit, const std::string& path) const;
    /// Makes `folder` a clone at `commit`, with its submodules. Changes in an existing clone are never thrown away.
    void check_out(const std::string& commit, const base::Path& folder) const;
    /// The branch that the source's revision named when it was fetched, or that is the remote's own; else empty.
    [[nodiscard]] std::string branch() const;
    /// Moves a clone at `commit` onto that branch, so that `git pull` works there. It stays detached if the user's
    /// branch of that name has commits of its own.
    void put_on_branch(const std::string& commit, const base::Path& folder) const;

private:
    [[nodiscard]] base::Path branch_file() const;
    void note_branch() const;
    [[nodiscard]] std::optional<std::string> find_commit(const std::string& name) const;
    [[nodiscard]] bool can_fetch() const;
    /// Brings the revision into the copy, and returns its commit.
    std::string update(const std::string& revision) const;
    void fetch_revision(const std::string& revision, const std::string& memo) const;
    void clone(const std::string& commit, const base::Path& folder) const;
    /// Runs `action(false)` under the copy's lock and, if that fails on a damaged copy, `action(true)` on an empty one.
    template <typename Action>
    auto with_repair(const Action& action) const;
    [[nodiscard]] bool discard_if_damaged() const;

    const Context& context_;
    spec::DirectUrl source_;
    base::Path copy_;
};

/// Those at `paths`, or all, of the clone in `folder`. It came from `url`, if that is known.
void fetch_submodules(const Context& context, const base::Path& folder, const std::string& url,
                      const std::vector<std::string>& paths = {});

} // namespace rwheel::ops
