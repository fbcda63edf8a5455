#pragma once

#include "index/http/http.h"
#include "wheel/cache.h"

namespace rwheel::index {

/// How far a reader may go. One that is kept to the cache gives nothing where it would have to wait for a server.
enum class Reach { Cache, Network };

/// What a caller makes of a response. The cache holds this and not the body, so that nothing is parsed twice.
struct Digested {
    std::string content;
    bool storable = true;
};

struct CachedRequest {
    HttpRequest request;
    /// Tells apart different digests of one URL.
    std::string variant;
    /// Set where a hash pins the content, which therefore never goes stale.
    bool immutable = false;
    /// Sees each new response, whatever its status, and throws for one that it cannot use.
    std::function<Digested(const Response&)> digest;
};

/// Pages and other small responses, reused as far as `Cache-Control` allows and then confirmed by ETag or date.
/// One marked `no-store` serves only --offline, which would otherwise never work with AMD's indexes.
///
/// `responses-v1/HASH-OF-URL` holds the validator, the end of freshness and the content (see wheel/packed.h).
class ResponseCache {
public:
    ResponseCache(Http& http, const wheel::Cache& cache) : http_(http), cache_(cache) {}

    [[nodiscard]] std::optional<std::string> get(CachedRequest wanted, Reach reach) const;

private:
    Http& http_;
    const wheel::Cache& cache_;
};

} // namespace rwheel::index
