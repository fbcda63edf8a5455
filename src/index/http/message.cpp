#include "index/http/message.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <curl/curl.h>

#include <algorithm>

namespace rwheel::index {
namespace {

/// The value of a `Cache-Control` directive, which is empty for one such as `no-store`.
std::optional<std::string_view> directive(const Response& response, std::string_view name) {
    for (const auto item : base::split(response.header("cache-control"), ',')) {
        const auto [key, value] = base::split_once(item, '=').value_or(std::pair(item, ""));
        if (base::equals_ignoring_case(base::trim(key), name)) {
            return base::trim(value);
        }
    }
    return std::nullopt;
}

std::optional<std::int64_t> parse_seconds(std::string_view text) {
    constexpr std::uint64_t practically_forever = 1U << 31;
    const auto seconds = base::parse_unsigned(text);
    return seconds ? std::optional<std::int64_t>(std::min(*seconds, practically_forever)) : std::nullopt;
}

std::optional<std::int64_t> parse_date(std::string_view text) {
    const auto time = curl_getdate(std::string(text).c_str(), nullptr);
    return time < 0 ? std::nullopt : std::optional<std::int64_t>(time);
}

} // namespace

std::string_view Response::header(std::string_view name) const {
    const auto found = headers.find(name);
    return found != headers.end() ? std::string_view(found->second) : std::string_view();
}

std::string_view Response::validator() const {
    return header("etag").empty() ? header("last-modified") : header("etag");
}

std::optional<ContentRange> Response::range() const {
    const auto unit = base::split_once(header("content-range"), ' ');
    const auto span = unit ? base::split_once(unit->second, '/') : std::nullopt;
    const auto ends = span ? base::split_once(span->first, '-') : std::nullopt;
    if (status != 206 || !ends) {
        return std::nullopt;
    }
    const auto first = base::parse_unsigned(ends->first);
    const auto last = base::parse_unsigned(ends->second);
    const auto total = base::parse_unsigned(span->second);
    if (!first || !last || !total || *first > *last || *last >= *total) {
        return std::nullopt;
    }
    return ContentRange{*first, *last + 1, *total};
}

std::optional<std::uint64_t> Response::file_size() const {
    if (status != 206) {
        return base::parse_unsigned(header("content-length"));
    }
    const auto part = range();
    return part ? std::optional(part->total) : std::nullopt;
}

std::int64_t Response::fresh_until(std::int64_t now) const {
    if (forbids_storing() || directive(*this, "no-cache")) {
        return 0;
    }
    const auto born = now - parse_seconds(header("age")).value_or(0);
    if (const auto max_age = directive(*this, "max-age")) {
        return born + parse_seconds(*max_age).value_or(0);
    }
    const auto expires = parse_date(header("expires"));
    return expires ? born + *expires - parse_date(header("date")).value_or(now) : 0;
}

bool Response::forbids_storing() const {
    return directive(*this, "no-store").has_value();
}

std::optional<std::int64_t> Response::retry_after(std::int64_t now) const {
    if (const auto seconds = parse_seconds(header("retry-after"))) {
        return seconds;
    }
    const auto date = parse_date(header("retry-after"));
    return date ? std::optional(std::max<std::int64_t>(0, *date - now)) : std::nullopt;
}

std::string range_header(std::uint64_t begin, std::uint64_t end) {
    return fmt::format("Range: bytes={}-{}", begin, end - 1);
}

bool is_etag(std::string_view validator) {
    return !validator.empty() && !validator.ends_with(" GMT");
}

std::string unless_unchanged_header(std::string_view validator) {
    return fmt::format("{}: {}", is_etag(validator) ? "If-None-Match" : "If-Modified-Since", validator);
}

base::Error status_error(std::string_view url, int status) {
    const auto error = [&](std::string_view meaning, std::string hint) {
        base::Error failure =
            base::network_error(fmt::format("cannot fetch {}: the server answered {} ({})",
                                            base::printable(base::without_credentials(url)), status, meaning),
                                std::move(hint));
        failure.withheld_url = status == 403 || status == 404 || status == 410 ? url : "";
        return failure;
    };
    switch (status) {
    case 401:
        return error("access denied", "check the URL, and the credentials in it or in your .netrc");
    case 403:
        return error("access denied",
                     "check the URL, and the credentials in it or in your .netrc\n"
                     "a public mirror may block some clients; if it is one, name another index with --index-url");
    case 404:
    case 410:
        return error("not found", "check the URL; if an index listed it, try again with --refresh");
    case 407:
        return error("the proxy wants credentials", "put them in the proxy's URL");
    case 429:
        return error("too many requests", "try again later, or use a --mirror");
    default:
        return status >= 500 ? error("a fault of its own", "try again later") : error("unexpected", "check the URL");
    }
}

} // namespace rwheel::index
