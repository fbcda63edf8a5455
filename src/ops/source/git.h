#pragma once

#include "base/path.h"
#include "ops/context.h"
#include "spec/direct_url.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops {

/// A remote repository, through a bare copy in the cache at `git-v1/HASH-OF-URL/`. It runs the user's own git, so
/// their credential helpers and SSH keys apply.
///
/// Nothing from a URL can become an option: URLs follow `--`, and revisions stand inside a refspec or are hexadecimal.
class GitRepository {
public:
    GitRepository(const Context& context, const spec::DirectUrl& source);

    /// The commit that the source's revision names now. A commit already in the cache needs no request, and offline
    /// a name means what it meant last time.
    std::string fetch();
    /// Makes `folder` a clone at `commit`, with its submodules. Changes in an existing clone are never thrown away.
    void check_out(const std::string& commit, const base::Path& folder) const;

private:
    [[nodiscard]] std::optional<std::string> find_commit(const std::string& name) const;
    void fetch_revision(const std::string& memo) const;

    const Context& context_;
    spec::DirectUrl source_;
    /// After any mirror.
    std::string url_;
    base::Path copy_;
};

} // namespace rwheel::ops
