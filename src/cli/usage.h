#pragma once

#include "cli/route.h"

/// Errors for command lines that cannot be run, each with the likeliest correction.
namespace rwheel::cli {

base::Error unknown_command(const Route& route);
/// Throws for a flag that the command lacks, and for too few or too many operands.
void check_usage(const Route& route, const Arguments& arguments);
/// For a line without a command: throws if one of its flags is a slip for `--help` or `--version`.
void check_bare_flags(const Route& route);

} // namespace rwheel::cli
