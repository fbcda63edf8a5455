#pragma once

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

} // namespace rwheel::cli
