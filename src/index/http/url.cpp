#include "index/http/url.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <curl/curl.h>

#include <memory>

namespace rwheel::index {
namespace {

class ParsedUrl {
public:
    /// A relative URL is read against the one before.
    bool set(const std::string& url) {
        const auto encoded = base::replace_all(url, " ", "%20");
        return curl_url_set(handle_.get(), CURLUPART_URL, encoded.c_str(), 0) == CURLUE_OK;
    }

    [[nodiscard]] std::string get(CURLUPart part, unsigned flags = 0) const {
        char* text = nullptr;
        curl_url_get(handle_.get(), part, &text, flags);
        const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
        return text != nullptr ? text : "";
    }

private:
    std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

} // namespace

std::optional<std::string> join_url(const std::string& base, std::string_view reference) {
    reference = without_fragment(base::trim(reference));
    if (reference.empty()) {
        return base;
    }
    if (base::looks_like_url(reference)) {
        return base::replace_all(reference, " ", "%20");
    }
    ParsedUrl url;
    if (!url.set(base) || !url.set(std::string(reference))) {
        return std::nullopt;
    }
    std::string joined = url.get(CURLUPART_URL);
    // On Windows libcurl writes `file://C:/`, which other tools take for a server named C.
    if (constexpr std::string_view scheme = "file://"; joined.starts_with(scheme) && joined[scheme.size()] != '/') {
        joined.insert(scheme.size(), "/");
    }
    return joined;
}

bool is_http_url(std::string_view url) {
    return base::equals_ignoring_case(url.substr(0, 8), "https://") ||
           base::equals_ignoring_case(url.substr(0, 7), "http://");
}

std::string_view without_fragment(std::string_view url) {
    return url.substr(0, url.find('#'));
}

Server Server::of(std::string_view url) {
    ParsedUrl parsed;
    if (!is_http_url(url) || base::has_unescaped_password(url) || !parsed.set(base::without_credentials(url))) {
        // A password with a bare `/` or `#` cannot be told from the rest, so all before the last `@` stays unsaid.
        const auto at = url.rfind('@');
        const auto shown = at == std::string_view::npos ? std::string(url) : fmt::format("...{}", url.substr(at));
        throw base::bad_input(fmt::format("`{}` is not a valid http or https URL", base::printable(shown)),
                              at == std::string_view::npos ? "" : "percent-encode special characters in a password");
    }
    return {parsed.get(CURLUPART_SCHEME), base::to_lower(parsed.get(CURLUPART_HOST)),
            parsed.get(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

std::string Server::to_string() const {
    return fmt::format("{}:{}", host, port);
}

} // namespace rwheel::index
