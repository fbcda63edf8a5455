#pragma once

#include "backend/goal.h"
#include "backend/options.h"

namespace rwheel::backend {

/// What a command has read from its words, settings and files, in whichever dialect.
struct Request {
    Goal goal;
    Options options;

    /// As if the file had been included at the end.
    void add(spec::RequirementsFile file) {
        goal.requirements.insert(goal.requirements.end(), file.requirements.begin(), file.requirements.end());
        goal.constraints.insert(goal.constraints.end(), file.constraints.begin(), file.constraints.end());
        options.append(std::move(file));
    }
};

} // namespace rwheel::backend
