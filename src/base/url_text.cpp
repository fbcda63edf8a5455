#include "base/url_text.h"

#include "base/format.h"
#include "base/system.h"
#include "base/text.h"

#include <algorithm>

namespace rwheel::base {
namespace {

bool is_alphanumeric(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool has_file_scheme(std::string_view text) {
    return equals_ignoring_case(text.substr(0, 5), "file:");
}

std::string_view without_query(std::string_view url) {
    return url.substr(0, url.find_first_of("?#"));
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

bool looks_like_url(std::string_view text) {
    const auto end = text.find("://");
    const auto in_scheme = [](char c) { return is_alphanumeric(c) || c == '+' || c == '-' || c == '.'; };
    // One letter before the colon is a Windows drive.
    return has_file_scheme(text) ||
           (end != std::string_view::npos && end > 1 && std::ranges::all_of(text.substr(0, end), in_scheme));
}

std::string file_url(const Path& path) {
    const std::string text = to_portable_text(absolute_path(path));
    std::string url = text.starts_with("//") ? "file:" : text.starts_with('/') ? "file://" : "file:///";
    for (const char c : text) {
        if (is_alphanumeric(c) || contains("/:-._~", {&c, 1})) {
            url += c;
        } else {
            url += fmt::format("%{:02X}", static_cast<unsigned char>(c));
        }
    }
    return url;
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
        host_system() == OperatingSystem::Windows && drive < path.size() && path.substr(drive + 1).starts_with(':')) {
        path.remove_prefix(drive);
    }
    return to_path(percent_decode(path));
}

std::string url_filename(std::string_view url) {
    url = without_query(url);
    return percent_decode(url.substr(url.rfind('/') + 1));
}

std::string without_credentials(std::string_view text) {
    std::string result;
    for (auto start = text.find("://"); start != std::string_view::npos; start = text.find("://")) {
        result += text.substr(0, start + 3);
        text.remove_prefix(start + 3);
        const auto at = text.substr(0, text.find_first_of("/?# \t\r\n")).rfind('@');
        if (at != std::string_view::npos && text.substr(0, at) != "git") {
            text.remove_prefix(at + 1);
        }
    }
    return result.append(text);
}

} // namespace rwheel::base
