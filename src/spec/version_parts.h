#pragma once

#include "spec/version.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// A version taken apart, for the arithmetic of specifiers. Numbers are digits without leading zeros.
struct VersionParts {
    enum class Phase { Alpha, Beta, Candidate, Final };

    std::string epoch = "0";
    std::vector<std::string> release;
    Phase phase = Phase::Final;
    std::string pre;
    std::optional<std::string> post;
    std::optional<std::string> dev;
    std::vector<std::string> local;

    static std::optional<VersionParts> parse(std::string_view text);
    /// A short cut past the parts for the usual version: numbers and dots, already in normal form.
    static std::optional<Version> parse_plain(std::string_view text);
    static VersionParts of(const Version& version);
    [[nodiscard]] Version build() const;
    /// A sort key above this final release and all its post-releases, and below every later version.
    [[nodiscard]] std::string key_above_post_releases() const;
};

std::string incremented(std::string digits);

} // namespace rwheel::spec
