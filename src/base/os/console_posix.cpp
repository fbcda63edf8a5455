#include "base/os/console.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rwheel::base {
namespace {

int descriptor_of(Stream stream) {
    return stream == Stream::Output ? STDOUT_FILENO : STDERR_FILENO;
}

} // namespace

bool write_to(Stream stream, std::string_view text) {
    while (!text.empty()) {
        const ssize_t count = ::write(descriptor_of(stream), text.data(), text.size());
        if (count >= 0) {
            text.remove_prefix(static_cast<std::size_t>(count));
        } else if (errno == EAGAIN) {
            // Launchers written in Node.js hand over non-blocking pipes.
            pollfd writable{descriptor_of(stream), POLLOUT, 0};
            ::poll(&writable, 1, -1);
        } else {
            return errno != ENOSPC && errno != EDQUOT && errno != EFBIG;
        }
    }
    return true;
}

std::optional<int> terminal_width(Stream stream) {
    winsize size{};
    if (::ioctl(descriptor_of(stream), TIOCGWINSZ, &size) != 0 || variable("TERM") == "dumb") {
        return std::nullopt;
    }
    return size.ws_col != 0 ? size.ws_col : 80;
}

std::string read_standard_input() {
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = ::read(STDIN_FILENO, buffer.data(), buffer.size())) > 0;) {
        text.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return text;
}

InputMark InputMark::now() {
    struct stat status{};
    int waiting = 0;
    if (::fstat(STDIN_FILENO, &status) != 0 || S_ISCHR(status.st_mode)) {
        return {};
    }
    if (const off_t offset = ::lseek(STDIN_FILENO, 0, SEEK_CUR); offset >= 0) {
        return {static_cast<std::uint64_t>(offset), true};
    }
    return {::ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 ? static_cast<std::uint64_t>(waiting) : 0};
}

bool InputMark::go_back(bool was_read) const {
    return !bytes || (is_file ? ::lseek(STDIN_FILENO, static_cast<off_t>(*bytes), SEEK_SET) >= 0
                              : !was_read && now().bytes >= bytes);
}

bool is_interactive() {
    return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0;
}

std::optional<std::string> read_answer() {
    // Ctrl-C ends a poll, where it would only restart a read.
    pollfd readable{STDIN_FILENO, POLLIN, 0};
    while (::poll(&readable, 1, 100) <= 0) {
        throw_if_interrupted();
    }
    std::array<char, 4096> line{};
    const ssize_t count = ::read(STDIN_FILENO, line.data(), line.size());
    return count > 0 ? std::optional(std::string(line.data(), static_cast<std::size_t>(count))) : std::nullopt;
}

bool has_own_window() {
    return false;
}

} // namespace rwheel::base
