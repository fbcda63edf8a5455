#pragma once

#include "base/error.h"
#include "base/fs/path.h"
#include "spec/name.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::cli {

/// Where a value came from, strongest first.
enum class Rank { Flag, Variable, Saved, File, Uv, Pip };

/// One value of an option.
struct Value {
    std::string text;
    /// The flag, variable or file that gave it, for messages.
    std::string origin;
    Rank rank = Rank::Flag;
    /// What a relative path starts from; empty for the current folder.
    base::Path base;

    /// These throw unless the text is of that kind.
    [[nodiscard]] bool boolean() const;
    [[nodiscard]] std::uint64_t number() const;
    /// The position of the text in `choices`.
    [[nodiscard]] std::size_t one_of(const std::vector<std::string_view>& choices) const;

    /// The two sides of `separator`, of which the first is a package's name. `expected` reads "NAME=DATE".
    [[nodiscard]] std::pair<spec::PackageName, Value> for_package(char separator, std::string_view expected) const;

    /// Absolute, with a leading `~` expanded.
    [[nodiscard]] base::Path path() const;
    /// A URL as it stands, or else `path()`.
    [[nodiscard]] std::string location() const;

    /// `location()`, but as it was typed where that will do, since messages and locks repeat it.
    [[nodiscard]] std::string shown_location() const;
    /// `expected` reads "a number of seconds".
    [[nodiscard]] base::Error invalid(std::string_view expected) const;
    /// The value of `result`; its error is thrown with the origin in front.
    template <typename Result>
    [[nodiscard]] auto checked(Result result) const {
        if (!result) {
            throw result.error().within(origin);
        }
        return std::move(result).value();
    }
};

/// A value of `--exclude-newer` in seconds since 1970: a time (`2026-03-01T12:00:00Z`), a day (up to its end, in UTC),
/// or an age (`7 days`, `P7D`, `2w`, `24h`).
std::int64_t parse_cutoff(const Value& value, std::int64_t now);

} // namespace rwheel::cli
