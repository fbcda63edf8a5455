#pragma once

#include "base/fs/path.h"
#include "base/os/process.h"
#include "base/result.h"

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

/// URLs that start with `from` are requested from `to` instead.
struct Mirror {
    std::string from;
    std::string to;

    /// `FROM=TO`.
    static base::Result<Mirror> parse(std::string_view text);
};

struct Options {
    base::Path cache_directory;
    /// Use what the cache has, however old, and make no request.
    bool offline = false;
    /// Ask the server again about everything cached that can change.
    bool refresh = false;
    std::vector<Mirror> mirrors;
    /// Whether wheels are looked for on this machine before they are downloaded, and pip's and uv's caches there.
    bool reuses = false;
    std::vector<base::Path> other_caches;
    /// Accept a wheel whose file name and metadata give different versions.
    bool allow_version_mismatch = false;

    /// Empty leaves it to `https_proxy`, `no_proxy` and the like.
    std::string proxy;
    /// A bundle, or a folder of certificates, in place of the system's.
    std::optional<base::Path> ca_file;
    /// Folders of PEM files, for the servers that those do not vouch for.
    std::vector<base::Path> ca_folders;
    /// Only Windows asks whether a certificate is revoked.
    bool checks_revocation = true;
    /// One PEM file with the certificate and its key.
    std::optional<base::Path> client_certificate;
    /// Ways to start Python's `keyring`, which are tried when a server wants a password. A bare name is looked for on
    /// PATH.
    std::vector<base::Command> keyrings;
    /// `host` or `host:port`, whose certificates are not checked.
    std::vector<std::string> trusted_hosts;
    /// How long a connection may take to open, or stay silent.
    std::chrono::seconds timeout{30};
    /// Further tries after a failure that may pass. One that brought new bytes does not count.
    unsigned retries = 4;
};

} // namespace rwheel::index
