#pragma once

#include "index/client.h"
#include "resolver/problem.h"
#include "spec/version.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// The version that a file on the page of `name` holds; nothing for a file of another project, or of another kind.
std::optional<spec::Version> version_in(std::string_view filename, const spec::PackageName& name);

/// The files of one version, which belong to the client.
struct ListedRelease {
    spec::Version version;
    std::vector<const index::FileRun*> runs;
    /// Lower ranks are tried first. They differ only under the first-match strategy, and by supplements.
    std::size_t rank = 0;

    [[nodiscard]] std::vector<const index::File*> files() const;
};

/// What the indexes have of one name.
struct Lookup {
    /// Newest first.
    std::vector<ListedRelease> releases;
    /// Why these indexes supply it.
    std::string reason;
    /// The same for those supplements that have a reason of their own, by URL.
    std::map<std::string, std::string> reasons_by_index;
    std::vector<index::Location> searched;
    /// Indexes that the first-index strategy did not ask.
    std::vector<index::Location> skipped;
    /// Why places that have the name were not admitted (see `IndexPin`).
    std::vector<std::string> refusals;
    bool quarantined = false;
    std::vector<std::string> warnings;
    std::vector<std::string> notes;
    /// Set if an index that counts could not be reached.
    std::optional<base::Error> error;
};

Lookup look_up(const spec::PackageName& name, const std::vector<Indexes>& tiers, index::Client& client);
/// Never blocks: starts the requests that are due, and returns nothing while any of them is under way.
std::optional<Lookup> try_look_up(const spec::PackageName& name, const std::vector<Indexes>& tiers,
                                  index::Client& client, const std::optional<IndexPin>& pin = std::nullopt);

} // namespace rwheel::resolver
