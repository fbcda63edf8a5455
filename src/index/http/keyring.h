#pragma once

#include "base/os/process.h"
#include "index/http/url.h"

#include <string>

namespace rwheel::index {

/// Asks Python's `keyring` program, as pip and uv do: by the index that `url` lies in, and then by its host.
/// Without a `user` the keyring names one too. Nothing if it has no answer, or cannot be run.
std::optional<Login> ask_keyring(base::Command keyring, const Url& url, const std::string& user);

} // namespace rwheel::index
