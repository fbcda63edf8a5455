#include "catalogue/table_reader.h"

#include "base/text/format.h"
#include "spec/toml.h"

#include <toml++/toml.h>

namespace rwheel::catalogue {

struct TableReader::Table {
    const toml::table& values;
};

namespace {

std::optional<std::vector<std::string>> strings_of(const toml::node& node) {
    const toml::array* array = node.as_array();
    if (!array || !(array->empty() || array->is_homogeneous(toml::node_type::string))) {
        return std::nullopt;
    }
    std::vector<std::string> strings;
    for (const toml::node& item : *array) {
        strings.push_back(item.as_string()->get());
    }
    return strings;
}

} // namespace

void TableReader::read(std::string_view text, std::string_view origin, const Visitor& visit) {
    spec::check_toml_limits(text, origin);
    try {
        const toml::table root = toml::parse(text);
        visit_table({root}, origin, visit);
    } catch (const toml::parse_error& error) {
        throw base::bad_input(fmt::format("{}, line {}: {}", origin, error.source().begin.line, error.description()));
    }
}

void TableReader::visit_table(const Table& table, std::string_view origin, const Visitor& visit) {
    TableReader reader(table, origin);
    visit(reader);
    for (const auto& [key, value] : table.values) {
        if (!reader.skips_rest_ && !reader.asked_.contains(key.str())) {
            throw reader.error(key.str(), "is not a key of this table");
        }
    }
}

template <typename T>
std::optional<T> TableReader::scalar(std::string_view key, std::string_view kind) {
    asked_.insert(key);
    const toml::node* node = table_.values.get(key);
    if (node && !node->is<T>()) {
        throw error(key, fmt::format("must be {}", kind));
    }
    return node ? node->value_exact<T>() : std::nullopt;
}

std::optional<std::string> TableReader::text(std::string_view key) {
    return scalar<std::string>(key, "a string");
}

std::optional<bool> TableReader::flag(std::string_view key) {
    return scalar<bool>(key, "true or false");
}

std::optional<long long> TableReader::number(std::string_view key) {
    return scalar<std::int64_t>(key, "a whole number");
}

std::string TableReader::required_text(std::string_view key) {
    auto value = text(key);
    if (!value || value->empty()) {
        throw error(key, "is missing");
    }
    return *value;
}

std::optional<std::vector<std::string>> TableReader::texts(std::string_view key) {
    asked_.insert(key);
    const toml::node* node = table_.values.get(key);
    auto strings = node ? strings_of(*node) : std::nullopt;
    if (node && !strings) {
        throw error(key, "must be a list of strings");
    }
    return strings;
}

std::vector<std::vector<std::string>> TableReader::text_lists(std::string_view key) {
    asked_.insert(key);
    std::vector<std::vector<std::string>> lists;
    const toml::node* node = table_.values.get(key);
    if (!node) {
        return lists;
    }
    if (!node->is_homogeneous(toml::node_type::array)) {
        throw error(key, "must be a list of lists");
    }
    for (const toml::node& item : *node->as_array()) {
        auto strings = strings_of(item);
        if (!strings) {
            throw error(key, "must hold only strings");
        }
        lists.push_back(std::move(*strings));
    }
    return lists;
}

void TableReader::each(std::string_view key, const Visitor& visit) {
    asked_.insert(key);
    const toml::node* node = table_.values.get(key);
    if (!node) {
        return;
    }
    if (node->is_table()) {
        visit_table({*node->as_table()}, origin_, visit);
    } else if (node->is_array_of_tables()) {
        for (const toml::node& item : *node->as_array()) {
            visit_table({*item.as_table()}, origin_, visit);
        }
    } else {
        throw error(key, "must be a table");
    }
}

base::Error TableReader::error(std::string_view key, std::string_view problem) const {
    const toml::node* node = table_.values.get(key);
    const auto line = (node ? node->source() : table_.values.source()).begin.line;
    return base::bad_input(fmt::format("{}, line {}: `{}` {}", origin_, line, key, problem));
}

} // namespace rwheel::catalogue
