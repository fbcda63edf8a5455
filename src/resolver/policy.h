#pragma once

#include "index/pages/page.h"
#include "resolver/edge.h"
#include "resolver/file_choice.h"
#include "resolver/problem.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// What the caller knows that indexes and metadata leave out. This base class knows nothing more.
///
/// All calls come from the thread that resolves, but also for packages that are only being prefetched, so an answer
/// must depend on its arguments alone. An objection follows a name and version: "is built for ROCm 6.4".
class Policy {
public:
    virtual ~Policy() = default;

    /// Where `name` may come from: the first of these that has it supplies it. Must not block.
    [[nodiscard]] virtual std::vector<Indexes> indexes_for(const spec::PackageName& /*name*/,
                                                           const Indexes& users) const {
        return {users};
    }

    /// Why a version must not be used. `file` is the one that would be installed, or null for the installed copy,
    /// which is then replaced, if need be by the same version. Not asked about what is named by URL.
    [[nodiscard]] virtual std::optional<std::string>
    objection(const spec::PackageName& /*name*/, const spec::Version& /*version*/, const index::File* /*file*/) const {
        return std::nullopt;
    }

    /// Why a version of an index is tried only after all others, in the form of an objection.
    [[nodiscard]] virtual std::optional<std::string> demotion(const spec::PackageName& /*name*/,
                                                              const spec::Version& /*version*/) const {
        return std::nullopt;
    }

    /// Why a wheel that is named by URL is not even to be fetched.
    [[nodiscard]] virtual std::optional<Obstacle> refusal(const spec::PackageName& /*name*/,
                                                          const spec::Version& /*version*/) const {
        return std::nullopt;
    }

    /// Of one index's versions, those with a lower number come first. Those above zero come after every index's others.
    [[nodiscard]] virtual int distance(const spec::PackageName& /*name*/, const spec::Version& /*version*/) const {
        return 0;
    }

    /// Whether any wheel of the package comes before any source archive.
    [[nodiscard]] virtual bool prefers_wheels(const spec::PackageName& /*name*/) const { return false; }

    /// Whether the package's pre-releases rank with its final releases.
    [[nodiscard]] virtual bool welcomes_prereleases(const spec::PackageName& /*name*/) const { return false; }

    /// What a release needs that only its file can tell. `amend` sees these too.
    [[nodiscard]] virtual std::vector<Dependency> needs_of(const spec::PackageName& /*name*/,
                                                           const std::optional<index::File>& /*file*/) const {
        return {};
    }

    /// Edits `dependencies`, which start as those of `metadata`, or objects to the version after all.
    /// Asked about installed packages and those named by URL too.
    [[nodiscard]] virtual std::optional<std::string> amend(const spec::CoreMetadata& /*metadata*/,
                                                           std::vector<Dependency>& /*dependencies*/) const {
        return std::nullopt;
    }
};

} // namespace rwheel::resolver
