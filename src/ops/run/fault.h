#pragma once

#include "env/watch/watch.h"
#include "ops/request.h"

namespace rwheel::ops {

/// What the environment or the machine has to do with a program's failure.
struct ProgramFault {
    /// The exception, by which the same failure is known again.
    std::string error;
    /// One sentence.
    std::string cause;
    /// What the user can do, or with a cure, what that does: "install tqdm".
    std::string remedy;
    /// What to add, or the import that other versions are to be tried for.
    std::optional<spec::Requirement> supplier;
    std::optional<env::Use> use;

    /// Nothing for a bug of the program's own. `folder` is that of its repository.
    static std::optional<ProgramFault> behind(const env::ProgramFailure& failure, const Context& context,
                                              const env::Environment& environment, const base::Path& folder);

    [[nodiscard]] bool has_cure() const { return supplier || use; }
    /// One transaction, which is empty if no release cures it. With a `repository`, versions start from its date.
    [[nodiscard]] Changes cure(const Context& context, const env::Environment& environment,
                               const std::optional<base::Path>& repository, Request settings,
                               const ChangeOptions& options) const;
};

} // namespace rwheel::ops
