#pragma once

#include "base/text/json.h"
#include "cli/options/arguments.h"

#include <functional>
#include <map>
#include <optional>

namespace rwheel::cli {

/// One place that gives values to options.
using Source = std::function<std::vector<Value>(const Option&)>;

/// The values of options, from all places in their order of precedence.
class Settings {
public:
    /// It goes after the sources of the same rank that came before it.
    void add(Rank rank, Source source);

    /// The last value of the strongest source that has one.
    [[nodiscard]] std::optional<Value> find(const Option& option) const;
    /// The values of every source, strongest source first.
    [[nodiscard]] std::vector<Value> all(const Option& option) const;
    /// All the values of the strongest source that has one.
    [[nodiscard]] std::vector<Value> strongest(const Option& option) const;
    [[nodiscard]] bool is_on(const Option& option) const;
    /// Empty if it has no value.
    [[nodiscard]] std::string text(const Option& option) const;
    /// All the values that have been asked for so far: whatever a command does depends on no others.
    [[nodiscard]] const std::string& used() const noexcept { return used_; }

private:
    void note_use(const Option& option, const Value& value) const;

    mutable std::string used_;
    std::multimap<Rank, Source> sources_;
};

Source flag_source(const Arguments& arguments);
/// `RWHEEL_*`.
Source own_variables();
/// What `shim install` saved: an object of texts, by the options' keys.
Source saved_source(base::Json saved);

/// `prefix`, then `key` in capitals with `_` for `-`.
std::string variable_name(std::string_view prefix, std::string_view key);
/// What `text` gives `option`: nothing if it is blank, and one value for each word if the option is repeatable.
std::vector<Value> values_in(std::string_view text, const Option& option, const std::string& origin);

} // namespace rwheel::cli
