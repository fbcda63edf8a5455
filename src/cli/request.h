#pragma once

#include "cli/session.h"
#include "ops/request.h"

namespace rwheel::cli {

/// What the operands of a command are.
enum class Operands { Requirements, Files };

/// What the command line names: operands, `-r`, `-e` and `--group`. It needs no environment, so a slip in it is found
/// before one is made. Throws if nothing is named.
ops::Request read_inputs(Session& session, Operands operands);

/// `request` with all other options and settings applied. The environment must be open, as it has settings too.
ops::Request with_settings(Session& session, ops::Request request);

} // namespace rwheel::cli
