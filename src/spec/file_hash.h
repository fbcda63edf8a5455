#pragma once

#include "base/result.h"

#include <compare>
#include <string>
#include <string_view>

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

} // namespace rwheel::spec
