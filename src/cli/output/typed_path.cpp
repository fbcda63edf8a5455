#include "cli/output/typed_path.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "env/packages/launcher.h"

namespace rwheel::cli {
namespace {

std::string as_one_word(const std::string& text) {
    if (base::host_is_windows()) {
        return text.find_first_of(" &()[]{}^=;,'`@#") == std::string::npos ? text : fmt::format("\"{}\"", text);
    }
    return text.find_first_of(" \t\n&()[]{}<>|;'\"`$\\*?!#~") == std::string::npos ? text : env::shell_quoted(text);
}

/// Only on Windows does `..` lead back the way that one came through a link.
base::Path seen_from(const base::Path& folder, const base::Path& path) {
    const bool is_near = base::is_within(path, base::host_is_windows() ? folder.parent_path() : folder);
    return is_near ? path.lexically_relative(folder) : path;
}

} // namespace

std::string typed_argument(const base::Path& folder, const base::Path& path) {
    return as_one_word(base::to_text(seen_from(folder, path)));
}

std::string typed_program(const base::Path& folder, const base::Path& path) {
    base::Path program = seen_from(folder, path);
    if (program.is_relative() && *program.begin() != ".." && (base::host_is_windows() || !program.has_parent_path())) {
        program = "." / program;
    }
    // PowerShell takes a line that starts with a quote for a text, and cmd has no `&` to say otherwise.
    const std::string word = as_one_word(base::to_text(program));
    return word.starts_with('"') ? "cmd /c call " + word : word;
}

std::string typed_change_of_folder(const base::Path& folder) {
    // cmd's `cd` keeps to the current drive, and Windows PowerShell has no `&&`.
    const std::string place = as_one_word(base::to_text(folder));
    return base::host_is_windows() ? fmt::format("pushd {}\n", place) : fmt::format("cd {} && ", place);
}

} // namespace rwheel::cli
