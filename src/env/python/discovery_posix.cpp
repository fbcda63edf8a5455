#include "env/python/discovery.h"

namespace rwheel::env {

std::vector<base::Path> registered_pythons() {
    return {};
}

} // namespace rwheel::env
