#include "cli/settings/toml_settings.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/options/suggest.h"
#include "cli/settings/toml_values.h"

namespace rwheel::cli {
namespace {

using base::Path;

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

} // namespace

std::vector<Path> own_settings_files() {
    constexpr const char* name = "rwheel.toml";
    std::vector<Path> files;
    for (const Path& folder : base::folders_up_from(base::current_directory())) {
        if (base::is_file(folder / name)) {
            files.push_back(folder / name);
            break;
        }
    }
    if (const Path own = base::user_config_directory() / "rwheel" / name; base::is_file(own)) {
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

} // namespace rwheel::cli
