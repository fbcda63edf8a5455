#pragma once

#include "base/error.h"
#include "base/os/process.h"

#include <string_view>

namespace rwheel::ops {

/// The end of a failed build's log, with the remedy if the log shows a common cause.
base::Error build_failure(std::string_view title, const base::Outcome& outcome, bool isolated);

} // namespace rwheel::ops
