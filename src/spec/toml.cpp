#include "spec/toml.h"

#include "base/format.h"

#include <toml++/toml.h>

namespace rwheel::spec {
namespace {

base::Json to_json(const toml::node& node) {
    if (const auto* table = node.as_table()) {
        base::Json::Object members;
        for (const auto& [key, value] : *table) {
            members.emplace_back(key.str(), to_json(value));
        }
        return members;
    }
    if (const auto* array = node.as_array()) {
        return base::Json::array_of(*array, to_json);
    }
    if (const auto* text = node.as_string()) {
        return text->get();
    }
    if (const auto* flag = node.as_boolean()) {
        return flag->get();
    }
    return node.value<std::int64_t>();
}

} // namespace

base::Result<base::Json> parse_toml(std::string_view text, std::string_view file) {
    try {
        return to_json(toml::parse(text));
    } catch (const toml::parse_error& error) {
        return base::bad_input(fmt::format("{}:{}:{}: {}", file, error.source().begin.line, error.source().begin.column,
                                           error.description()));
    }
}

} // namespace rwheel::spec
