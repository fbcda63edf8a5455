#include "cli/settings/settings.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::cli {

void Settings::add(Rank rank, Source source) {
    sources_.emplace(rank, std::move(source));
}

std::optional<Value> Settings::find(const Option& option) const {
    std::vector<Value> values = strongest(option);
    return values.empty() ? std::nullopt : std::optional(std::move(values.back()));
}

std::vector<Value> Settings::strongest(const Option& option) const {
    for (const auto& [rank, source] : sources_) {
        std::vector<Value> values = source(option);
        for (Value& value : values) {
            value.rank = rank;
            note_use(option, value);
        }
        if (!values.empty()) {
            return values;
        }
    }
    return {};
}

std::vector<Value> Settings::all(const Option& option) const {
    std::vector<Value> values;
    for (const auto& [rank, source] : sources_) {
        for (Value& value : source(option)) {
            value.rank = rank;
            note_use(option, value);
            values.push_back(std::move(value));
        }
    }
    return values;
}

void Settings::note_use(const Option& option, const Value& value) const {
    used_ += fmt::format("{} {} {}\n", option.names, value.origin, value.text);
}

bool Settings::is_on(const Option& option) const {
    const auto value = find(option);
    return value && value->boolean();
}

std::string Settings::text(const Option& option) const {
    return find(option).value_or(Value{}).text;
}

Source flag_source(const Arguments& arguments) {
    return [given = arguments.options](const Option& option) {
        std::vector<Value> values;
        for (const Arguments::Given& each : given) {
            // Scripts pass `--flag "$UNSET"` to mean no flag.
            if (each.option == &option && !each.value.text.empty()) {
                values.push_back(each.value);
            }
        }
        return values;
    };
}

Source own_variables() {
    return [](const Option& option) {
        const std::string name = variable_name("RWHEEL_", option.key);
        return values_in(option.key.empty() ? "" : base::variable(name).value_or(""), option, name);
    };
}

Source saved_source(base::Json saved) {
    return [saved = std::move(saved)](const Option& option) {
        const std::string& text = saved[option.key].text();
        if (text.empty()) {
            return std::vector<Value>{};
        }
        return values_in(text, option, fmt::format("the {} that `shim install` saved", option.long_name()));
    };
}

std::string variable_name(std::string_view prefix, std::string_view key) {
    std::string name(prefix);
    std::ranges::transform(key, std::back_inserter(name), [](char letter) {
        return letter == '-' ? '_' : letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    });
    return name;
}

std::vector<Value> values_in(std::string_view text, const Option& option, const std::string& origin) {
    text = base::trim(text);
    std::vector<std::string_view> items = base::split_words(text);
    const auto is_one_path = [&] {
        constexpr std::size_t longest_path = 255;
        return text.size() <= longest_path && !base::contains(text, "://") && base::exists(base::to_path(text));
    };
    if (items.size() > 1 && (!option.repeatable || is_one_path())) {
        items = {text};
    }
    std::vector<Value> values;
    values.reserve(items.size());
    for (const std::string_view item : items) {
        values.push_back({std::string(item), origin});
    }
    return values;
}

} // namespace rwheel::cli
