#pragma once

#include "ops/change/trial.h"

// Many who install a library never run its console scripts, so the cure of one may cost only little.
namespace rwheel::ops {

/// Whether the package imports, and only one of its scripts fails.
bool is_of_script(const env::Finding& failure);

/// The bound's reason says so, and is what tells such a bound from others.
void mark_as_for_script(env::LearnedBound& bound);
bool is_for_script(const env::LearnedBound& bound);

/// What the cure of a failure may change.
struct Scope {
    /// If so, it may add no large packages.
    bool is_for_script = false;
    /// These keep their versions.
    env::Names spared;
};

/// `solution` is the request's own.
Scope scope_of(const env::Finding& failure, const Installation& installation, const Solution& solution);

/// Those that the user has named, now or before.
env::Names named_packages(const Installation& installation, const Solution& solution);
/// Whether `to` brings in large packages that `from` does without.
bool adds_much(const Installation& installation, const Solution& from, const Solution& to);

/// A script that works only by an earlier repair is no reason to refuse a change.
void excuse_mended_scripts(const env::State& before, env::Verdict& verdict);

} // namespace rwheel::ops
