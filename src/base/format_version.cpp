#include "base/format_version.h"

#include "base/error.h"
#include "base/text/format.h"

namespace rwheel::base {

void require_known_format(const Path& path, std::int64_t found, std::int64_t known) {
    if (found > known) {
        throw bad_input(
            fmt::format("`{}` has format {}, and this rwheel reads format {} at most", to_text(path), found, known),
            "a newer rwheel wrote it: upgrade rwheel");
    }
}

} // namespace rwheel::base
