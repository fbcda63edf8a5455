#pragma once

#include "base/os/process.h"
#include "index/http/url.h"

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

/// The `user:password@` of every URL seen so far, each of which serves only its own server.
class Credentials {
public:
    /// Does nothing for a URL that has none.
    void remember(const Url& url);
    void remember(std::string_view url);
    /// Where a login is from. Of two for one URL, that from the later source counts.
    enum class Source { Store, Url, Variables };
    void remember(const Url& url, Login login, Source source);
    /// Of several logins for one server, as two GitLab projects have, the one whose URL is most like this one.
    [[nodiscard]] std::optional<Login> find(const Url& url) const;
    /// For a server that has refused `sent`. True if the keyring, which is asked once for each server, has another
    /// login.
    bool turn_to_keyring(const std::vector<base::Command>& keyrings, const Url& url, const std::optional<Login>& sent);

private:
    mutable std::mutex mutex_;
    std::map<std::string, std::optional<Login>> from_keyring_;
    std::map<std::pair<std::string, Source>, std::pair<Server, Login>> by_url_;
};

} // namespace rwheel::index
