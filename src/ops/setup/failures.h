#pragma once

#include "ops/changes.h"
#include "ops/request.h"

namespace rwheel::ops {

/// What the last setup tried in vain, so that the next does not. It is `env::State::failures`.
struct Failures {
    /// Releases that do not import, and the lines that went without them.
    struct Release {
        resolver::Exclusion exclusion;
        std::vector<std::string> lines;
    };

    /// The texts of failed imports that no other versions cure, and of those that a package's original files do not.
    std::vector<std::string> imports;
    std::vector<std::string> edits;
    /// A hash of the lines and holds that limited the search for those versions.
    std::string limits;
    std::vector<Release> releases;

    static Failures from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;

    /// Those that `changes` has ruled out on its way to `goal`. A failed build is not among them, as the next run may
    /// find the compiler that it lacked.
    static std::vector<Release> releases_in(const Changes& changes, const Goal& goal);
    /// Rules them out again, as far as the goal has the same lines for them.
    void apply_to(Goal& goal) const;
};

} // namespace rwheel::ops
