#pragma once

#include "env/python/interpreter.h"
#include "ops/pythons/pin.h"
#include "ops/request.h"

#include <functional>

namespace rwheel::ops {

/// What a request must do without on one Python.
struct Shortfall {
    /// How many better builds of torch are passed over, and then how many packages are built or given up.
    std::pair<std::size_t, std::size_t> size;
    /// The worst of it, as in "numpy has no wheel".
    std::string text;
};

/// Builds nothing, so what a source release needs is not followed. Throws if there is no solution.
Shortfall shortfall_of(const Context& context, Request request, const spec::Target& target);

/// What decides the Python of a new venv.
struct PythonNeeds {
    /// An `env::PythonRequest` such as `3.12`, or empty.
    std::string version;
    spec::SpecifierSet allowed;
    /// It gets a context that says nothing, and an interpreter that may not be installed yet. May be empty.
    std::function<Shortfall(const Context&, const env::Interpreter&)> shortfall;
    /// Whether another version will do if the request has no solution on that one.
    bool version_may_yield = false;
    /// It counts if `version` is empty.
    PythonPin pin;
    /// Whether a plan has shown the choice already.
    bool is_told = false;
    /// Whether a later one than `allowed` will do if the request has no solution on any of those.
    bool upper_limit_may_yield = false;
};

/// The first Python here with no shortfall, or else the one with the least, which it downloads if need be. A dry run
/// gets the likeness of one that is not here.
env::Interpreter choose_python(const Context& context, const PythonNeeds& needs, bool dry_run);

} // namespace rwheel::ops
