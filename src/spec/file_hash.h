#pragma once

#include "base/result.h"

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::base {
class Json;
}

namespace rwheel::spec {

/// The expected hash of a file, all in lower case.
struct FileHash {
    std::string algorithm;
    std::string hex;

    /// `sha256:HEX` as in `--hash`, or `sha256=HEX` as in a URL's fragment.
    static base::Result<FileHash> parse(std::string_view text);
    /// `sha256:HEX`.
    [[nodiscard]] std::string to_string() const;
    auto operator<=>(const FileHash&) const = default;
};

/// Drops repeats too. SHA-256 names files in the cache, so it comes first even where a longer hash is known.
void sort_strongest_first(std::vector<FileHash>& hashes);
/// The sound hashes in an object of digests by algorithm, strongest first.
std::vector<FileHash> hashes_in(const base::Json& table);
std::optional<FileHash> find_sha256(const std::vector<FileHash>& hashes);

} // namespace rwheel::spec
