#include "env/packages/import_forecast.h"

#include "base/error.h"
#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::env {
namespace {

std::string_view package_of(std::string_view module) {
    const std::size_t dot = module.rfind('.');
    return module.substr(0, dot == std::string_view::npos ? 0 : dot);
}

/// Whether the block that this line opens is below that depth.
bool opens_deeper_block(std::string_view line, ImportDepth depth) {
    const bool is_unlikely =
        line.starts_with("except") || line.starts_with("if __name__") ||
        (line.starts_with("if ") && base::contains(line, "TYPE_CHECKING") && !base::contains(line, "not "));
    const bool defines = line.starts_with("def ") || line.starts_with("async ") || line.starts_with("class ");
    return depth == ImportDepth::Likely ? defines || is_unlikely : defines && depth == ImportDepth::OnLoad;
}

bool toggles_long_string(std::string_view line) {
    constexpr std::string_view quotes = R"(""")";
    const std::size_t first = line.find(quotes);
    return first != std::string_view::npos && first == line.rfind(quotes);
}

/// The names in "a as b, c", or in the same within parentheses.
void add_listed(std::string_view list, std::string_view prefix, std::vector<std::string>& modules) {
    for (std::string_view item : base::split(list.substr(0, list.find_first_of("#;")), ',')) {
        item.remove_prefix(std::min(item.find_first_not_of(" \t("), item.size()));
        if (item = item.substr(0, item.find_first_of(" \t\r)\\*")); !item.empty()) {
            modules.push_back(fmt::format("{}{}", prefix, item));
        }
    }
}

std::string absolute_name(std::string_view name, std::string_view package) {
    if (!name.starts_with('.')) {
        return std::string(name);
    }
    for (name.remove_prefix(1); name.starts_with('.'); name.remove_prefix(1)) {
        package = package_of(package);
    }
    return name.empty() ? std::string(package) : fmt::format("{}.{}", package, name);
}

/// `line` follows a `from`. What is left of the statement is taken from `rest`.
void add_from_import(std::string_view line, std::string_view& rest, std::string_view package,
                     std::vector<std::string>& modules) {
    const std::size_t keyword = line.find(" import");
    if (keyword == std::string_view::npos) {
        return;
    }
    modules.push_back(absolute_name(base::trim(line.substr(0, keyword)), package));
    const std::string prefix = modules.back() + '.';
    line = base::trim(line.substr(keyword + 7));
    add_listed(line, prefix, modules);
    for (const bool is_open = line.starts_with('('); is_open && !base::contains(line, ")") && !rest.empty();) {
        line = base::take_line(rest);
        add_listed(line, prefix, modules);
    }
}

} // namespace

std::string top_level_of(std::string_view module) {
    return std::string(module.substr(0, module.find('.')));
}

bool any_line(std::string_view source, ImportDepth depth,
              const std::function<bool(std::string_view, std::string_view&)>& test) {
    constexpr std::size_t none = std::string_view::npos;
    std::size_t dormant_indent = none;
    bool in_string = false;
    while (!source.empty()) {
        std::string_view line = base::take_line(source);
        const std::size_t indent = line.find_first_not_of(" \t\r");
        // A closing bracket may end a long signature, and so not the block.
        if (indent == none || indent > dormant_indent || base::contains("#)]", line.substr(indent, 1))) {
            continue;
        }
        line.remove_prefix(indent);
        // Quotes can be miscounted, so only a guess may rely on them.
        if (depth == ImportDepth::Likely && (in_string || toggles_long_string(line))) {
            in_string = in_string != toggles_long_string(line);
            continue;
        }
        dormant_indent =
            opens_deeper_block(line, depth) && (indent == 0 || depth == ImportDepth::Likely) ? indent : none;
        if (test(line, source)) {
            return true;
        }
    }
    return false;
}

std::vector<std::string> imports_in(std::string_view source, std::string_view package, ImportDepth depth) {
    std::vector<std::string> modules;
    any_line(source, depth, [&](std::string_view line, std::string_view& rest) {
        line = base::trim(line.substr(line.starts_with("try:") || line.starts_with("else:") ? line.find(':') + 1 : 0));
        if (line.starts_with("import ")) {
            add_listed(line.substr(7), "", modules);
        } else if (line.starts_with("from ")) {
            add_from_import(line.substr(5), rest, package, modules);
        } else if (depth != ImportDepth::Likely &&
                   (base::contains(line, "import") || base::contains(line, "find_spec"))) {
            line.remove_prefix(std::min({line.find("(\""), line.find("('"), line.size() - 2}) + 2);
            modules.emplace_back(line.substr(0, line.find_first_of("\"'")));
        }
        return false;
    });
    return modules;
}

bool ImportForecast::has(const std::string& folder, const std::string& name) {
    const auto [listing, is_new] = listings_.try_emplace(folder);
    if (is_new) {
        base::try_on_disk([&, &names = listing->second] {
            for (base::DirectoryEntry& entry : base::list_directory(site_ / base::to_path(folder))) {
                names.insert(std::move(entry.name));
            }
        });
    }
    return listing->second.contains(name);
}

std::vector<std::string> ImportForecast::read(const std::string& module) {
    std::string folder;
    std::string file;
    for (const std::string_view part : base::split(module, '.')) {
        const std::string name(part);
        if (file.empty() && has(folder, name)) {
            folder += name + '/';
        } else if (file.empty() && has(folder, name + ".py")) {
            file = name + ".py";
        } else {
            if (file.empty() && folder.empty()) {
                absent_.push_back(module);
            }
            return {};
        }
    }
    if (file.empty() && !has(folder, "__init__.py")) {
        return {};
    }
    sources_.push_back(folder + (file.empty() ? "__init__.py" : file));
    std::string source;
    base::try_on_disk([&] { source = base::read_file(site_ / base::to_path(sources_.back())); });
    return imports_in(source, file.empty() ? module : package_of(module));
}

void ImportForecast::follow(const std::vector<std::string>& modules) {
    for (std::vector<std::string> pending(modules.rbegin(), modules.rend()); !pending.empty();) {
        const std::string module = pending.back();
        const std::string top = top_level_of(module);
        const std::string package(package_of(module));
        const bool is_followed = !within_ || within_->contains(top);
        if (is_followed && !package.empty() && !seen_.contains(package)) {
            pending.push_back(package);
            continue;
        }
        pending.pop_back();
        if (is_followed && seen_.insert(module).second) {
            const std::vector<std::string> imported = read(module);
            pending.insert(pending.end(), imported.rbegin(), imported.rend());
            for (const std::string& other : imported) {
                leads_to_[top].insert(top_level_of(other));
            }
        }
    }
}

std::set<std::string> ImportForecast::reach_of(const std::vector<std::string>& modules) const {
    std::set<std::string> reached;
    for (std::vector<std::string> pending = modules; !pending.empty();) {
        const std::string top = top_level_of(pending.back());
        pending.pop_back();
        if (const auto next = leads_to_.find(top); reached.insert(top).second && next != leads_to_.end()) {
            pending.insert(pending.end(), next->second.begin(), next->second.end());
        }
    }
    return reached;
}

} // namespace rwheel::env
