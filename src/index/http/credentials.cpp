#include "index/http/credentials.h"

#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/keyring.h"

#include <algorithm>

namespace rwheel::index {
namespace {

bool may_receive(const Server& asked, const Server& owner) {
    const bool upgraded =
        owner.scheme == "http" && owner.port == "80" && asked.scheme == "https" && asked.port == "443";
    return asked == owner || (upgraded && asked.host == owner.host);
}

std::string_view path_of(std::string_view url) {
    return url.substr(base::url_server(url).size());
}

std::ptrdiff_t common_length(std::string_view left, std::string_view right) {
    return std::ranges::mismatch(left, right).in1 - left.begin();
}

} // namespace

void Credentials::remember(const Url& url) {
    if (url.login()) {
        remember(url, *url.login(), Source::Url);
    }
}

void Credentials::remember(const Url& url, Login login, Source source) {
    const std::scoped_lock guard(mutex_);
    by_url_.insert_or_assign({url.bare(), source}, std::pair(url.server(), std::move(login)));
}

void Credentials::remember(std::string_view url) {
    if (is_http_url(url) && base::contains(url, "@")) {
        remember(*Url::parse(url));
    }
}

std::optional<Login> Credentials::find(const Url& url) const {
    const std::scoped_lock guard(mutex_);
    std::optional<Login> best;
    std::pair<std::ptrdiff_t, Source> best_likeness{-1, Source::Store};
    for (const auto& [key, known] : by_url_) {
        const std::pair likeness{common_length(path_of(key.first), path_of(url.bare())), key.second};
        if (likeness > best_likeness && may_receive(url.server(), known.first)) {
            best = known.second;
            best_likeness = likeness;
        }
    }
    const auto kept = from_keyring_.find(url.server().to_string());
    return kept != from_keyring_.end() && kept->second && (!best || best->password.empty()) ? kept->second : best;
}

bool Credentials::turn_to_keyring(const std::vector<base::Command>& keyrings, const Url& url,
                                  const std::optional<Login>& sent) {
    if (keyrings.empty() || (sent && !sent->password.empty())) {
        return false;
    }
    // Other requests wait, as the keyring may be asking the user to unlock it.
    const std::scoped_lock guard(mutex_);
    const auto [kept, is_new] = from_keyring_.try_emplace(url.server().to_string());
    for (std::size_t i = 0; is_new && !kept->second && i < keyrings.size(); ++i) {
        kept->second = ask_keyring(keyrings[i], url, sent ? sent->user : "");
    }
    return kept->second.has_value();
}

} // namespace rwheel::index
