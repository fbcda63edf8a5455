#pragma once

#include "env/packages/installed.h"
#include "env/state.h"
#include "ops/request.h"

namespace rwheel::ops {

/// What a venv holds, read without its own Python, which may be gone.
struct FormerVenv {
    /// With another interpreter, but its own folders.
    env::Environment environment;
    /// Of all the Pythons that it has had.
    env::Installed installed;
    env::State state;
    /// Whether it saw the packages of a Python that is gone.
    bool has_lost_inherited = false;

    /// Any `interpreter` of this system will do.
    static env::Environment environment_of(const base::Path& venv, const env::Interpreter& interpreter);
    static FormerVenv read(const base::Path& venv, const env::Interpreter& interpreter);
    /// Adds what its own Python finds outside it, as far as that was asked for or is needed.
    void add_inherited(const wheel::Cache& cache);

    /// For the same packages from the same places, on `target`. It refers to this.
    [[nodiscard]] Request request_again(const Context& context, Request settings, const spec::Target& target) const;
};

} // namespace rwheel::ops
