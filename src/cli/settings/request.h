#pragma once

#include "cli/session.h"
#include "cli/settings/named.h"

namespace rwheel::cli {

/// The request that options and settings make, without reading any file.
ops::Request request_options(const Session& session);
/// `named`, with its files read and all options and settings applied.
ops::Request make_request(Session& session, const env::Environment& environment, Named named = {});

} // namespace rwheel::cli
