#pragma once

#include "base/error.h"
#include "base/path.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::cli {

/// A flag, and every other place that its value may come from. Lists of names have spaces between them.
struct Option {
    /// The first long name is the one that help shows; the others are pip's and uv's spellings.
    std::string_view names;
    /// What help calls its value; empty for a switch.
    std::string_view value;
    /// Empty hides it from help.
    std::string_view help;
    bool repeatable = false;
    /// Its key in rwheel.toml, which in capitals after `RWHEEL_` is also its variable; empty if it is only a flag.
    std::string_view key;
    std::string_view uv_variables;
    /// Its keys in pip's configuration, which give the `PIP_` variables too.
    std::string_view pip_keys;
    /// The flags that turn a switch off.
    std::string_view negations;

    [[nodiscard]] bool is_switch() const noexcept { return value.empty(); }
    [[nodiscard]] std::string_view long_name() const;
    /// Such as "-r"; empty if it has none.
    [[nodiscard]] std::string_view short_name() const;
    /// `names` and `negations`.
    [[nodiscard]] std::vector<std::string_view> spellings() const;
};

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

} // namespace rwheel::cli
