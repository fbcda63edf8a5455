#pragma once

#include <string_view>
#include <vector>

namespace rwheel::cli {

/// Options that commands take together, in the order of help.
enum class Group { None, Changes, Project, Inputs, Gpu, Environment, Indexes, Builds, Network, General };

/// A flag, and every other place that its value may come from. Lists of names have spaces between them.
struct Option {
    /// The first long name is the one that help shows; the others are pip's and uv's spellings.
    std::string_view names;
    /// What help calls its value; empty for a switch.
    std::string_view value;
    /// Empty hides it from help.
    std::string_view help;
    /// With none, a command that takes it names it.
    Group group = Group::None;
    bool repeatable = false;
    /// The flags that turn a switch off.
    std::string_view negations;
    /// Its key in rwheel.toml, which in capitals after `RWHEEL_` is also its variable; empty if it is only a flag.
    std::string_view key;
    std::string_view uv_variables;
    std::string_view uv_keys;
    /// Its keys in pip's configuration, which give the `PIP_` variables too.
    std::string_view pip_keys;
    /// The same for settings that say what a command does, and so count only where that tool's command is run.
    std::string_view uv_pip_variables;
    std::string_view uv_pip_keys;
    std::string_view pip_shim_keys;

    [[nodiscard]] bool is_switch() const noexcept { return value.empty(); }
    [[nodiscard]] std::string_view long_name() const;
    /// Such as "-r"; empty if it has none.
    [[nodiscard]] std::string_view short_name() const;
    /// `names` and `negations`.
    [[nodiscard]] std::vector<std::string_view> spellings() const;
};

/// An option that joins `all_options`, and so its group, by being defined.
struct Flag : Option {
    explicit Flag(const Option& option) noexcept;
};

/// In the order of flags.h.
const std::vector<const Option*>& all_options();

struct OptionGroup {
    /// Empty hides the group from help.
    std::string_view title;
    std::vector<const Option*> options;
};

OptionGroup options_in(Group group);

} // namespace rwheel::cli
