#pragma once

#include <optional>
#include <string>
#include <string_view>

/// The standard streams. Only cli/ uses them.
namespace rwheel::base {

enum class Stream { Output, Errors };

/// Unbuffered. Text for a closed pipe is dropped; false if it was lost to a full disk.
bool write_to(Stream stream, std::string_view text);
/// The width in columns if the stream is a terminal that understands ANSI sequences.
std::optional<int> terminal_width(Stream stream);
std::string read_standard_input();

/// Whether someone can read the output and answer it.
bool is_interactive();
/// One line from the terminal; nothing if its input has ended.
std::optional<std::string> read_answer();
/// Whether the window was opened for this process alone and will close with it, as after a double-click.
bool has_own_window();

} // namespace rwheel::base
