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

Error not_found(std::string message, std::string hint) {
    return {ErrorKind::NotFound, std::move(message), std::move(hint)};
}

Error bad_input(std::string message, std::string hint) {
    return {ErrorKind::BadInput, std::move(message), std::move(hint)};
}

Error network_error(std::string message, std::string hint) {
    return {ErrorKind::Network, std::move(message), std::move(hint)};
}

Error disk_error(std::string message, std::string hint) {
    return {ErrorKind::Disk, std::move(message), std::move(hint)};
}

} // namespace rwheel::base
