#include "base/process.h"

namespace rwheel::base {

std::optional<Path> find_program(std::string_view name) {
    const std::vector<Path> found = find_programs(name);
    return found.empty() ? std::nullopt : std::optional(found.front());
}

} // namespace rwheel::base
