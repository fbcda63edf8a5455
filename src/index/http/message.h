#pragma once

#include "base/error.h"
#include "index/http/mirrors.h"
#include "index/limits.h"

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

enum class Lane {
    /// Over HTTP/2, one connection carries all of these.
    Shared,
    /// A connection to itself, since servers and networks limit the speed of each.
    Own,
};

/// The `Content-Range` of a partial response; `end` is one past the last byte.
struct ContentRange {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::uint64_t total = 0;
};

struct Response {
    int status = 0;
    /// After redirects.
    Address address;
    /// By lower-case name.
    std::map<std::string, std::string, std::less<>> headers;
    std::string body;

    [[nodiscard]] bool succeeded() const noexcept { return status >= 200 && status < 300; }
    /// Empty if there is none.
    [[nodiscard]] std::string_view header(std::string_view name) const;
    /// What changes when the content does: the ETag, else `Last-Modified`, else nothing.
    [[nodiscard]] std::string_view validator() const;
    /// Nothing unless the status is 206 and the header is sound.
    [[nodiscard]] std::optional<ContentRange> range() const;
    /// Of the whole file, even in a partial response.
    [[nodiscard]] std::optional<std::uint64_t> file_size() const;
    /// Until when it may be used without asking again (RFC 9111), given that it arrived at `now`.
    [[nodiscard]] std::int64_t fresh_until(std::int64_t now) const;
    [[nodiscard]] bool forbids_storing() const;
    /// Seconds.
    [[nodiscard]] std::optional<std::int64_t> retry_after(std::int64_t now) const;
};

struct HttpRequest {
    /// It may have credentials.
    std::string url;
    /// Each as `Name: value`.
    std::vector<std::string> headers;
    Lane lane = Lane::Shared;
    /// For pages. Files are taken as they are, since hashes and ranges refer to those bytes.
    bool compressible = false;
    std::uint64_t max_body = max_page_bytes;
    /// Sees a successful response before its body. Returning false ends the transfer there, without an error.
    std::function<bool(const Response&)> on_head;
    /// Takes the body in place of `Response::body`. Both run on the network's thread.
    std::function<void(std::string_view)> on_body;
    std::stop_token stop;
};

/// A failure that may pass if the request is repeated.
class TransientError : public base::Error {
public:
    explicit TransientError(const base::Error& error) : base::Error(error) {}
};

std::string range_header(std::uint64_t begin, std::uint64_t end);
/// Asks for 304 if the content still has this validator.
std::string unless_unchanged_header(std::string_view validator);
bool is_etag(std::string_view validator);

/// For a status that the caller has no use for. `url` is what was asked for.
base::Error status_error(std::string_view url, int status);

} // namespace rwheel::index
