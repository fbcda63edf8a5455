#pragma once

#include "cli/settings/settings.h"

#include <toml++/toml.h>

/// Options' values in a TOML file, each with its line.
namespace rwheel::cli {

using ValuesByOption = std::map<const Option*, std::vector<Value>>;

toml::table read_table(const base::Path& file);
/// Throws unless it is a text, a whole number, a boolean or a date.
Value value_of(const toml::node& node, const base::Path& file, std::string_view key);
/// One for each item, if `option` takes a list or a table of pairs.
std::vector<Value> values_of(const toml::node& node, const Option& option, const base::Path& file,
                             std::string_view key);
/// "`key` in FILE:LINE".
std::string origin_of(const toml::node& node, const base::Path& file, std::string_view key);
Source source_of(ValuesByOption values);

} // namespace rwheel::cli
