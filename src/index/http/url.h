#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rwheel::index {

/// `reference` as a browser at `base` would read it, without its fragment. Nothing if either is malformed.
std::optional<std::string> join_url(const std::string& base, std::string_view reference);
bool is_http_url(std::string_view url);
std::string_view without_fragment(std::string_view url);

/// The server that an http(s) URL names.
struct Server {
    std::string scheme;
    std::string host;
    std::string port;

    /// Bad input if the URL is malformed; the message never shows a password.
    static Server of(std::string_view url);
    [[nodiscard]] std::string to_string() const;
    bool operator==(const Server&) const = default;
};

} // namespace rwheel::index
