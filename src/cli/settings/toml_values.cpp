#include "cli/settings/toml_values.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/toml_file.h"
#include "spec/toml.h"

namespace rwheel::cli {

using base::Path;

toml::table read_table(const Path& file) {
    const std::string text = ops::read_toml_text(file);
    spec::check_toml_limits(text, base::to_text(file));
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        const toml::source_position place = error.source().begin;
        throw base::bad_input(
            fmt::format("{}:{}:{}: {}", base::to_text(file), place.line, place.column, error.description()),
            R"(write text in quotes, as in `gpu = "auto"`, and Windows paths in single quotes)");
    }
}

std::string origin_of(const toml::node& node, const Path& file, std::string_view key) {
    return fmt::format("`{}` in {}:{}", key, base::to_text(file), node.source().begin.line);
}

Value value_of(const toml::node& node, const Path& file, std::string_view key) {
    Value value{.origin = origin_of(node, file, key), .base = file.parent_path()};
    if (const auto* text = node.as_string()) {
        value.text = base::trim(text->get());
    } else if (const auto* boolean = node.as_boolean()) {
        value.text = boolean->get() ? "true" : "false";
    } else if (const auto* integer = node.as_integer()) {
        value.text = std::to_string(integer->get());
    } else if (const auto* date = node.as_date()) {
        value.text = fmt::format("{:04}-{:02}-{:02}", date->get().year, date->get().month, date->get().day);
    } else {
        throw base::bad_input(fmt::format("{} must be one text in quotes, whole number, true or false", value.origin));
    }
    return value;
}

std::vector<Value> values_of(const toml::node& node, const Option& option, const Path& file, std::string_view key) {
    std::vector<Value> values;
    if (const toml::array* items = node.as_array(); items != nullptr && option.repeatable) {
        for (const toml::node& item : *items) {
            values.push_back(value_of(item, file, key));
        }
    } else if (const toml::table* pairs = node.as_table(); pairs != nullptr && base::contains(option.value, "=")) {
        for (const auto& [left, right] : *pairs) {
            for (Value& value : values_of(right, Option{.repeatable = true}, file, key)) {
                value.text.insert(0, fmt::format("{}=", left.str()));
                values.push_back(std::move(value));
            }
        }
    } else {
        values.push_back(value_of(node, file, key));
    }
    std::erase_if(values, [](const Value& value) { return value.text.empty(); });
    return values;
}

Source source_of(ValuesByOption values) {
    return [values = std::move(values)](const Option& option) {
        const auto found = values.find(&option);
        return found == values.end() ? std::vector<Value>{} : found->second;
    };
}

} // namespace rwheel::cli
