#include "base/interrupt.h"

#include "base/error.h"

namespace rwheel::base {

void throw_if_interrupted() {
    if (interrupted()) {
        throw Error(ErrorKind::Interrupted, "interrupted");
    }
}

} // namespace rwheel::base
