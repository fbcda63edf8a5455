#include "base/os/startup.h"

namespace rwheel::base {

// The system's heap and name look-ups serve as they are.
void prepare_process() {}
void return_freed_memory() {}

} // namespace rwheel::base
