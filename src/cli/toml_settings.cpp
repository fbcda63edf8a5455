#include "cli/toml_settings.h"

#include "base/files.h"
#include "base/format.h"
#include "base/lists.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/flags.h"
#include "cli/suggest.h"
#include "spec/toml.h"

#include <toml++/toml.h>

namespace rwheel::cli {
namespace {

using base::Path;
using ValuesByOption = std::map<const Option*, std::vector<Value>>;

toml::table read_table(const Path& file) {
    const std::string text = base::read_text_file(file);
    spec::check_toml_depth(text, base::to_text(file));
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        const toml::source_position place = error.source().begin;
        throw base::bad_input(
            fmt::format("{}:{}:{}: {}", base::to_text(file), place.line, place.column, error.description()),
            R"(write text in quotes, as in `gpu = "auto"`, and Windows paths in single quotes)");
    }
}

Value value_of(const toml::node& node, const Path& file, std::string_view key) {
    Value value{.origin = fmt::format("`{}` in {}:{}", key, base::to_text(file), node.source().begin.line),
                .base = file.parent_path()};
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
    } else if (const toml::table* pairs = node.as_table(); pairs != nullptr && &option == &flags::mirror) {
        for (const auto& [from, to] : *pairs) {
            values.push_back(value_of(to, file, key));
            values.back().text.insert(0, fmt::format("{}=", from.str()));
        }
    } else {
        values.push_back(value_of(node, file, key));
    }
    std::erase_if(values, [](const Value& value) { return value.text.empty(); });
    return values;
}

/// The flag's own name serves as a key too, so `extra-index-url` and `extra-index-urls` both work.
const Option& option_for(const toml::key& key, const std::vector<const Option*>& options, const Path& file) {
    const std::string name = base::replace_all(key.str(), "_", "-");
    std::vector<std::string_view> keys;
    for (const Option* option : options) {
        if (option->key.empty()) {
            continue;
        }
        if (option->key == name || base::has(base::split_words(option->names), "--" + name)) {
            return *option;
        }
        keys.push_back(option->key);
    }
    const std::string hint = did_you_mean(name, keys);
    throw base::bad_input(
        fmt::format("{}:{}: `{}` is not a setting", base::to_text(file), key.source().begin.line, key.str()),
        hint.empty() ? "settings stand at the top of the file, in no table, and have the names of flags" : hint);
}

Source source_of(ValuesByOption values) {
    return [values = std::move(values)](const Option& option) {
        const auto found = values.find(&option);
        return found == values.end() ? std::vector<Value>{} : found->second;
    };
}

void add_uv_indexes(ValuesByOption& values, const toml::array& indexes, const Path& file) {
    for (const toml::node& node : indexes) {
        const toml::node_view<const toml::node> index(node);
        // An explicit index serves only the packages that a project pins to it.
        if (!index["url"] || index["explicit"].value_or(false)) {
            continue;
        }
        const Option* option = index["default"].value_or(false) ? &flags::index_url : &flags::index;
        values[index["format"] == "flat" ? &flags::find_links : option].push_back(
            value_of(*index["url"].node(), file, "index"));
    }
}

} // namespace

std::vector<Path> settings_files(std::string_view program) {
    const std::string name = fmt::format("{}.toml", program);
    std::vector<Path> files;
    for (const Path& folder : base::folders_up_from(base::current_directory())) {
        if (base::is_file(folder / name)) {
            files.push_back(folder / name);
            break;
        }
    }
    if (const Path own = base::user_config_directory() / program / name; base::is_file(own)) {
        files.push_back(own);
    }
    return files;
}

Source own_file_source(const Path& file, const std::vector<const Option*>& options) {
    ValuesByOption values;
    for (const auto& [key, node] : read_table(file)) {
        const Option& option = option_for(key, options, file);
        values[&option] = values_of(node, option, file, key.str());
    }
    return source_of(std::move(values));
}

Source uv_file_source(const Path& file) {
    const toml::table table = read_table(file);
    ValuesByOption values;
    for (const Option* option : {&flags::index_url, &flags::extra_index_url, &flags::find_links, &flags::no_index,
                                 &flags::index_strategy, &flags::cache_dir, &flags::link_mode, &flags::torch_backend}) {
        const std::string_view key = option->long_name().substr(2);
        if (const auto node = table["pip"][key] ? table["pip"][key] : table[key]) {
            values[option] = values_of(*node.node(), *option, file, key);
        }
    }
    if (const toml::array* indexes = table["index"].as_array()) {
        add_uv_indexes(values, *indexes, file);
    }
    return source_of(std::move(values));
}

} // namespace rwheel::cli
