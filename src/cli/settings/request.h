#pragma once

#include "cli/session.h"
#include "cli/settings/named.h"

namespace rwheel::cli {

/// The request that options and settings make, without reading any file.
ops::Request request_options(const Session& session);
/// The same with the GPU's options, and with the files that settings name.
ops::Request settings_request(Session& session);
/// `named`, with its files read and all options and settings applied.
ops::Request make_request(Session& session, const env::Environment& environment, Named named = {});

/// Whether `make_request` may be called more than once, as it may not if a file is a pipe.
bool can_reread(const Session& session, const Named& named);

} // namespace rwheel::cli
