#include "index/http/url.h"

#include "base/text/format.h"
#include "base/text/secrets.h"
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

base::Result<Url> Url::parse(std::string_view text) {
    Url url;
    url.bare_ = base::without_credentials(without_fragment(text));
    if (base::file_url_path(text)) {
        return url;
    }
    ParsedUrl parsed;
    if (!is_http_url(text) || base::has_unescaped_password(text) || !parsed.set(url.bare_)) {
        // A password with a bare `/` or `#` cannot be told from the rest, so all before the last `@` stays unsaid.
        const auto at = text.rfind('@');
        const auto shown = at == std::string_view::npos ? std::string(text) : fmt::format("...{}", text.substr(at));
        return base::bad_input(fmt::format("`{}` is not a valid http or https URL", base::printable(shown)),
                               at == std::string_view::npos ? "" : "percent-encode special characters in a password");
    }
    url.server_ = {parsed.get(CURLUPART_SCHEME), base::to_lower(parsed.get(CURLUPART_HOST)),
                   parsed.get(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
    // libcurl refuses a bare `@` in a user's name, which is often an e-mail address and which pip allows.
    const std::string_view authority = base::url_server(text).substr(text.find("://") + 3);
    if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
        const std::string_view both = authority.substr(0, at);
        const auto [user, password] = base::split_once(both, ':').value_or(std::pair(both, ""));
        url.login_ = {base::percent_decode(user), base::percent_decode(password)};
    }
    return url;
}

std::string Url::to_string() const {
    return base::redacted(bare_);
}

Url Url::as_folder() const {
    Url folder = *this;
    folder.bare_ += bare_.ends_with('/') ? "" : "/";
    return folder;
}

std::string Server::to_string() const {
    return fmt::format("{}:{}", host, port);
}

} // namespace rwheel::index
