#include "env/packages/launcher.h"

#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::env {
namespace {

/// One word for the shell that is also harmless inside a Python string, where a lone `\` would start an escape.
std::string quoted_for_both(std::string_view text) {
    return base::replace_all(shell_quoted(text), "\\", R"('"\\"')");
}

} // namespace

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
        beside ? R"sh("$(dirname -- "$(realpath -- "$0")")"/)sh" + quoted_for_both(base::to_text(python.filename()))
               : quoted_for_both(path);
    return fmt::format("#!/bin/sh\n'''exec' {}{}{} \"$0\" \"$@\"\n' '''\n", program, space,
                       arguments.empty() ? "" : quoted_for_both(arguments));
}

Script runnable_script(std::string_view name, std::string_view shebang, std::string_view source, bool /*gui*/) {
    return {std::string(name), fmt::format("{}{}", shebang, source)};
}

} // namespace rwheel::env
