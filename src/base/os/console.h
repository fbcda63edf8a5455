#pragma once

#include <cstdint>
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

/// How far the standard input has been read, so that a program can be given it again.
struct InputMark {
    /// In a file, the offset. Of a pipe, the bytes that wait there. Nothing for a terminal or a device.
    std::optional<std::uint64_t> bytes;
    bool is_file = false;

    static InputMark now();
    /// False if a pipe has lost something since, as it has if it `was_read`.
    [[nodiscard]] bool go_back(bool was_read) const;
};

/// Whether someone can read the output and answer it.
bool is_interactive();
/// One line from the terminal; nothing if its input has ended.
std::optional<std::string> read_answer();
/// Whether the window was opened for this process alone and will close with it, as after a double-click.
bool has_own_window();

} // namespace rwheel::base
