#pragma once

namespace rwheel::base::posix {

/// For a child between `fork` and `exec`: forks again, and returns only in the new child. The process in between
/// adopts every orphan below it. Once that child ends, or on SIGTERM, it kills them all and ends as the child did.
void continue_under_supervisor();

} // namespace rwheel::base::posix
