#pragma once

#include "base/error.h"
#include "base/os/process.h"

#include <string_view>

namespace rwheel::ops {

/// The end of a failed build's log, with the remedy if the log shows a common cause.
base::Error build_failure(std::string_view title, const base::Outcome& outcome, bool isolated);

/// The top-level module whose absence a log ends with; empty if there is none.
std::string missing_module_in(std::string_view log);

} // namespace rwheel::ops
