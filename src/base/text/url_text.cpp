#include "base/text/url_text.h"

#include "base/os/system.h"
#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::base {
namespace {

bool has_file_scheme(std::string_view text) {
    return equals_ignoring_case(text.substr(0, 5), "file:");
}

std::string_view without_query(std::string_view url) {
    return url.substr(0, url.find_first_of("?#"));
}

/// The length of the `user:password@` that starts `text`, which is what follows a `://`.
std::size_t login_length(std::string_view text) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n"));
    const std::string_view server = word.substr(0, word.find_first_of("/?#"));
    if (contains(server, "@")) {
        return server.rfind('@') + 1;
    }
    // What is no port can only be the start of a password.
    const auto port = split_once(server.substr(server.rfind(']') + 1), ':');
    return port && !std::ranges::all_of(port->second, is_digit) ? word.find('@') + 1 : 0;
}

} // namespace

std::string percent_decode(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte =
            text[i] == '%' && i + 2 < text.size() ? parse_unsigned(text.substr(i + 1, 2), 16) : std::nullopt;
        result += byte ? static_cast<char>(*byte) : text[i];
        i += byte ? 2 : 0;
    }
    return result;
}

std::string percent_encode(std::string_view text) {
    std::string result;
    for (const char c : text) {
        if (is_alphanumeric(c) || contains("/:-._~", {&c, 1})) {
            result += c;
        } else {
            result += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return result;
}

bool looks_like_url(std::string_view text) {
    const auto end = text.find("://");
    const auto in_scheme = [](char c) { return is_alphanumeric(c) || c == '+' || c == '-' || c == '.'; };
    // One letter before the colon is a Windows drive.
    return has_file_scheme(text) ||
           (end != std::string_view::npos && end > 1 && std::ranges::all_of(text.substr(0, end), in_scheme));
}

std::string_view url_server(std::string_view url) {
    const auto scheme_end = url.find("://");
    return url.substr(0, scheme_end == std::string_view::npos ? 0 : url.find_first_of("/?#", scheme_end + 3));
}

std::string file_url(const Path& path) {
    const std::string text = to_portable_text(absolute_path(path));
    return (text.starts_with("//") ? "file:" : text.starts_with('/') ? "file://" : "file:///") + percent_encode(text);
}

std::optional<Path> file_url_path(std::string_view url) {
    if (!has_file_scheme(url)) {
        return std::nullopt;
    }
    std::string_view path = without_query(url.substr(5));
    for (const std::string_view this_host : {"///", "//localhost/"}) {
        if (path.starts_with(this_host)) {
            path.remove_prefix(this_host.size() - 1);
        }
    }
    // People, and libcurl when it joins URLs, also write `file://C:/`.
    if (const auto drive = path.find_first_not_of('/');
        host_is_windows() && drive < path.size() && path.substr(drive + 1).starts_with(':')) {
        path.remove_prefix(drive);
    }
    return to_path(percent_decode(path));
}

std::string url_filename(std::string_view url) {
    url = without_query(url);
    return percent_decode(url.substr(url.rfind('/') + 1));
}

bool has_unescaped_password(std::string_view url) {
    const std::string_view server = url_server(url);
    return !server.empty() && !contains(server, "@") && login_length(url.substr(url.find("://") + 3)) > 0;
}

std::string without_credentials(std::string_view text) {
    std::string result;
    for (auto start = text.find("://"); start != std::string_view::npos; start = text.find("://")) {
        result += text.substr(0, start + 3);
        text.remove_prefix(start + 3);
        if (const std::size_t length = login_length(text); text.substr(0, length) != "git@") {
            text.remove_prefix(length);
        }
    }
    return result.append(text);
}

} // namespace rwheel::base
