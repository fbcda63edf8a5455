#pragma once

#include "index/http/http.h"
#include "index/pages/page.h"
#include "wheel/origin.h"

#include <set>

namespace rwheel::index {

/// It stands for a HEAD request, which some servers refuse and which breaks signed redirects on others.
HttpRequest first_byte_request(const File& file, const std::stop_token& stop);

/// What the cache knows of remote files, as far as it still holds. A file with a hash cannot change; about any other
/// the server is asked, once a run.
class Origins {
public:
    Origins(Http& http, const wheel::Cache& cache) : http_(http), cache_(cache) {}

    std::optional<wheel::Origin> current(const File& file, const std::stop_token& stop);
    /// Whether `current` is sure to make no request.
    [[nodiscard]] bool holds_without_asking(const File& file) const;
    /// `origin` was just learned from the server.
    void remember(const File& file, const wheel::Origin& origin);
    /// Names this file from this source. Two sources never share anything that no hash has vouched for.
    [[nodiscard]] std::string key(const File& file) const;

private:
    bool is_unchanged(const File& file, const wheel::Origin& origin, const std::stop_token& stop);

    Http& http_;
    const wheel::Cache& cache_;
    std::mutex mutex_;
    std::set<std::string> confirmed_;
};

} // namespace rwheel::index
