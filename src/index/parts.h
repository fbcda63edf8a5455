#pragma once

#include "index/files/copies.h"
#include "index/files/origins.h"
#include "index/pages/response_cache.h"
#include "wheel/store.h"

namespace rwheel::index {

/// What the parts of a client share.
struct ClientParts {
    ClientParts(Options given, base::Reporter& given_reporter) : options(std::move(given)), reporter(given_reporter) {}

    const Options options;
    base::Reporter& reporter;
    /// Requested when the client ends.
    std::stop_source stop;
    const wheel::Cache cache{options.cache_directory};
    const wheel::Store store{cache, options.allow_version_mismatch ? wheel::Agreement::NameOnly
                                                                   : wheel::Agreement::NameAndVersion};
    Http http{options, reporter};
    const ResponseCache responses{http, cache};
    Origins origins{http, cache};
    Copies copies{options};
};

} // namespace rwheel::index
