#pragma once

#include "base/result.h"

#include <optional>
#include <string>
#include <string_view>

namespace rwheel::index {

struct Server {
    std::string scheme;
    std::string host;
    std::string port;

    [[nodiscard]] std::string to_string() const;
    bool operator==(const Server&) const = default;
};

struct Login {
    std::string user;
    std::string password;
};

/// An http(s) or file URL. It holds its credentials apart, and prints without any secret.
///
///     Url::parse("https://me:pw@Host/a.whl?sig=c2lnbmVk#part")
///         bare()        https://Host/a.whl?sig=c2lnbmVk
///         to_string()   https://Host/a.whl?sig=***
class Url {
public:
    /// The error never shows a password.
    static base::Result<Url> parse(std::string_view text);

    /// What is requested: without credentials and fragment.
    [[nodiscard]] const std::string& bare() const noexcept { return bare_; }
    [[nodiscard]] std::string to_string() const;
    /// Empty for a file.
    [[nodiscard]] const Server& server() const noexcept { return server_; }
    [[nodiscard]] const std::optional<Login>& login() const noexcept { return login_; }
    /// The same, ending in `/`.
    [[nodiscard]] Url as_folder() const;

private:
    std::string bare_;
    Server server_;
    std::optional<Login> login_;
};

// For links, of which a page has too many to parse each one.

/// `reference` as a browser at `base` would read it, without its fragment. Nothing if either is malformed.
std::optional<std::string> join_url(const std::string& base, std::string_view reference);
bool is_http_url(std::string_view url);
std::string_view without_fragment(std::string_view url);

} // namespace rwheel::index
