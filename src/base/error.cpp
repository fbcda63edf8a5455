#include "base/error.h"

#include "base/text/format.h"

namespace rwheel::base {

Error Error::within(std::string_view context) const {
    Error error = *this;
    error.message_ = fmt::format("{}: {}", context, message_);
    return error;
}

Error Error::with_hint(std::string hint) const {
    Error error = *this;
    error.hint_ = std::move(hint);
    return error;
}

Error Error::with_detail(std::string_view line) const {
    Error error = *this;
    error.message_ += fmt::format("\n  {}", line);
    return error;
}

Error not_found(std::string message, std::string hint) {
    return {ErrorKind::NotFound, std::move(message), std::move(hint)};
}

Error bad_input(std::string message, std::string hint) {
    return {ErrorKind::BadInput, std::move(message), std::move(hint)};
}

Error unsupported(std::string message, std::string hint) {
    Error error = bad_input(std::move(message), std::move(hint));
    error.is_unsupported = true;
    return error;
}

Error network_error(std::string message, std::string hint) {
    return {ErrorKind::Network, std::move(message), std::move(hint)};
}

Error disk_error(std::string message, std::string hint) {
    return {ErrorKind::Disk, std::move(message), std::move(hint)};
}

} // namespace rwheel::base
