#include "env/launcher.h"

#include "base/format.h"

namespace rwheel::env {

std::string shebang_for(const base::Path& python, bool beside, bool /*gui*/, std::string_view arguments) {
    constexpr std::size_t kernel_limit = 127;
    const std::string path = base::to_text(python);
    const std::string_view space = arguments.empty() ? "" : " ";
    std::string line = fmt::format("#!{}{}{}\n", path, space, arguments);
    if (!beside && line.size() <= kernel_limit && path.find_first_of(" \t\n") == std::string::npos) {
        return line;
    }
    // The shell runs the second line, which Python reads as the start of a string.
    const std::string program =
        beside ? R"sh("$(dirname -- "$(realpath -- "$0")")"/)sh" + shell_quoted(base::to_text(python.filename()))
               : shell_quoted(path);
    return fmt::format("#!/bin/sh\n'''exec' {}{}{} \"$0\" \"$@\"\n' '''\n", program, space,
                       arguments.empty() ? "" : shell_quoted(arguments));
}

Script runnable_script(std::string_view name, std::string_view shebang, std::string_view source, bool /*gui*/) {
    return {std::string(name), fmt::format("{}{}", shebang, source)};
}

} // namespace rwheel::env
