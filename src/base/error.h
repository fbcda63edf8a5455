#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rwheel::base {

/// What went wrong, as far as a caller or the exit status needs to know.
/// `Deferred` is for what only a build could tell, where none is allowed yet.
enum class ErrorKind { NotFound, BadInput, Network, Disk, Verification, Interrupted, Deferred };

/// A failure told for the user: `message` names the cause and `hint` the next step.
///
/// It is thrown where failure ends the command, and returned in a `Result` where failure is an ordinary outcome.
/// Messages start in lower case, have no full stop, and quote input in `backticks`.
class Error : public std::exception {
public:
    Error(ErrorKind kind, std::string message, std::string hint = {})
        : kind_(kind), message_(std::move(message)), hint_(std::move(hint)) {}

    [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }
    [[nodiscard]] const std::string& message() const noexcept { return message_; }
    [[nodiscard]] const std::string& hint() const noexcept { return hint_; }
    [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }

    /// The same error, reading "`context`: message".
    [[nodiscard]] Error within(std::string_view context) const;
    [[nodiscard]] Error with_hint(std::string hint) const;
    /// With one more line below the message.
    [[nodiscard]] Error with_detail(std::string_view line) const;

    /// Set if a server answered that it will not hand out this URL, which no retry mends.
    std::string withheld_url;
    /// Set if the input is sound and only rwheel lacks the means, so that a shim can turn to the real tool.
    bool is_unsupported = false;
    /// Set if a connection failed over a certificate.
    bool is_of_certificate = false;
    /// A series of Python, such as "3.13", on which this would not have failed.
    std::string other_python;
    /// The packages, or sources with no name yet, without which the rest of the change might stand.
    std::vector<std::string> culprits;

private:
    ErrorKind kind_;
    std::string message_;
    std::string hint_;
};

/// No solution, or no such package.
[[nodiscard]] Error not_found(std::string message, std::string hint = {});
/// Bad usage, a damaged file or a failed build.
[[nodiscard]] Error bad_input(std::string message, std::string hint = {});
/// Bad input as far as the exit status goes.
[[nodiscard]] Error unsupported(std::string message, std::string hint = {});
[[nodiscard]] Error network_error(std::string message, std::string hint = {});
[[nodiscard]] Error disk_error(std::string message, std::string hint = {});

/// Runs work that can be done without, such as saving to a cache. Returns the disk's error if that stopped it.
template <typename Work>
std::optional<Error> try_on_disk(const Work& work) {
    try {
        work();
        return std::nullopt;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::Disk) {
            throw;
        }
        return error;
    }
}

} // namespace rwheel::base
