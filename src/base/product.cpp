#include "base/product.h"

namespace rwheel::base {

std::string_view product_version() {
    return RWHEEL_VERSION;
}

} // namespace rwheel::base
