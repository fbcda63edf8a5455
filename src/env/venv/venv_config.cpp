#include "env/venv/venv_config.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/python/discovery.h"

namespace rwheel::env {

std::optional<VenvConfig> VenvConfig::read(const base::Path& folder) {
    if (!base::is_file(folder / filename) || is_unfinished_venv(folder)) {
        return std::nullopt;
    }
    const std::string text = base::read_text_file(folder / filename);
    VenvConfig config;
    for (const std::string_view line : base::split_lines(text)) {
        if (const auto entry = base::split_once(line, '=')) {
            config.values[base::to_lower(base::trim(entry->first))] = base::trim(entry->second);
        }
    }
    return config;
}

bool VenvConfig::is_true(const std::string& key) const {
    const auto found = values.find(key);
    return found != values.end() && base::equals_ignoring_case(found->second, "true");
}

bool is_unfinished_venv(const base::Path& folder) {
    return base::exists(folder / draft_scripts_name) && !python_in(folder);
}

std::string switch_advice(const base::Path& venv, std::string_view version) {
    return fmt::format("`rwheel python switch {}{}--python \"{}\"` makes the venv again, with its packages", version,
                       version.empty() ? "" : " ", base::to_text(venv));
}

} // namespace rwheel::env
