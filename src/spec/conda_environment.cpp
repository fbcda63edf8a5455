#include "spec/conda_environment.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/limits.h"

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <set>
#include <span>

namespace rwheel::spec {
namespace {

/// One `=`, or none, is conda's way to say "starts with".
std::string conda_clause(std::string_view text) {
    const bool is_prefix = text.find_first_of("<>!~") == std::string_view::npos && !text.starts_with("==");
    const std::size_t start = std::min(text.find_first_not_of("=<>!~"), text.size());
    const std::string_view number = text.substr(start, text.find_last_not_of(".*") + 1 - start);
    const std::string_view relation = is_prefix ? "==" : text.substr(0, start);
    const bool is_open = (relation == "==" || relation == "!=") &&
                         (text.ends_with('*') || (is_prefix && std::ranges::count(number, '.') < 2));
    return fmt::format("{}{}{}", relation, number, is_open ? ".*" : "");
}

class YamlDocument {
public:
    YamlDocument(std::string_view text, std::string_view file) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        const std::unique_ptr<yaml_parser_t, decltype(&yaml_parser_delete)> owner(&parser, yaml_parser_delete);
        yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
        if (yaml_parser_load(&parser, &document_) == 0) {
            throw base::bad_input(fmt::format("{}:{}:{}: {}", file, parser.problem_mark.line + 1,
                                              parser.problem_mark.column + 1,
                                              parser.problem != nullptr ? parser.problem : "it cannot be read"),
                                  "YAML is indented with spaces, and each package has a line that starts with `- `");
        }
    }
    YamlDocument(const YamlDocument&) = delete;
    YamlDocument& operator=(const YamlDocument&) = delete;
    ~YamlDocument() { yaml_document_delete(&document_); }

    const yaml_node_t* root() { return yaml_document_get_root_node(&document_); }

    static std::string_view text_of(const yaml_node_t* node) {
        return node->type != YAML_SCALAR_NODE
                   ? ""
                   : base::trim({reinterpret_cast<const char*>(node->data.scalar.value), node->data.scalar.length});
    }

    /// Null if `node` is no mapping, or lacks the key.
    const yaml_node_t* member(const yaml_node_t* node, std::string_view key) {
        if (node != nullptr && node->type == YAML_MAPPING_NODE) {
            for (const yaml_node_pair_t& it : std::span(node->data.mapping.pairs.start, node->data.mapping.pairs.top)) {
                if (text_of(yaml_document_get_node(&document_, it.key)) == key) {
                    return yaml_document_get_node(&document_, it.value);
                }
            }
        }
        return nullptr;
    }

    std::vector<const yaml_node_t*> items(const yaml_node_t* node) {
        std::vector<const yaml_node_t*> found;
        if (node != nullptr && node->type == YAML_SEQUENCE_NODE) {
            for (const int id : std::span(node->data.sequence.items.start, node->data.sequence.items.top)) {
                found.push_back(yaml_document_get_node(&document_, id));
            }
        }
        return found;
    }

private:
    yaml_document_t document_{};
};

CondaEnvironment conda_environment_in(YamlDocument& document, std::string_view file) {
    const yaml_node_t* list = document.member(document.root(), "dependencies");
    if (list == nullptr || (list->type != YAML_SEQUENCE_NODE && !YamlDocument::text_of(list).empty())) {
        throw base::bad_input(fmt::format("{} has no list of `dependencies`", file),
                              "name a file that `conda env create -f` would take");
    }
    CondaEnvironment environment;
    std::size_t pip_line = 0;
    // Aliases could repeat a long text or list many thousand times.
    std::set<const yaml_node_t*> seen;
    const auto new_items = [&](const yaml_node_t* node) {
        auto items = document.items(seen.insert(node).second ? node : nullptr);
        std::erase_if(items, [&](const yaml_node_t* it) { return !seen.insert(it).second; });
        return items;
    };
    for (const yaml_node_t* item : new_items(list)) {
        if (const std::string_view text = YamlDocument::text_of(item); !text.empty()) {
            environment.packages.emplace_back(CondaPackage::parse(text)).line = item->start_mark.line + 1;
        }
        for (const yaml_node_t* line : new_items(document.member(item, "pip"))) {
            environment.pip_lines.append(line->start_mark.line - std::min(pip_line, line->start_mark.line), '\n');
            environment.pip_lines.append(YamlDocument::text_of(line)).push_back('\n');
            pip_line = std::max(pip_line, line->start_mark.line) + 1;
        }
    }
    return environment;
}

} // namespace

CondaPackage CondaPackage::parse(std::string_view text) {
    if (const std::size_t channel = text.rfind("::"); channel != std::string_view::npos) {
        text.remove_prefix(channel + 2);
    }
    const std::size_t end = std::min(text.find_first_of("=<>!~ ["), text.size());
    CondaPackage package{base::to_lower(text.substr(0, end))};
    std::vector<std::string> clauses;
    for (const std::string_view part : base::split(text.substr(end), ',')) {
        // What follows the version, after `=` or a space, names a build.
        const std::size_t start = std::min(part.find_first_not_of("=<>!~ "), part.size());
        const std::string_view number = part.substr(start, part.find_first_of("= ", start) - start);
        clauses.push_back(conda_clause(base::replace_all(part.substr(0, start), " ", "").append(number)));
    }
    if (const auto versions = SpecifierSet::parse(base::join(clauses, ","))) {
        package.versions = *versions;
    }
    return package;
}

CondaEnvironment CondaEnvironment::from_export(std::string_view text) {
    CondaEnvironment environment;
    std::size_t number = 0;
    for (const std::string_view whole : base::split_lines(text)) {
        ++number;
        const std::string_view line = base::trim(whole.substr(0, whole.find('#')));
        const auto parts = base::split(line, '=');
        if (line.empty()) {
            continue;
        }
        // NAME=VERSION=BUILD, which no requirement looks like.
        if (parts.size() != 3 || base::has(parts, "") || line.find_first_of("<>!~; /") != std::string_view::npos) {
            return {};
        }
        environment.packages.emplace_back(CondaPackage::parse(line)).line = number;
    }
    return environment;
}

base::Result<CondaEnvironment> CondaEnvironment::parse(std::string_view text, std::string_view file) try {
    const auto brackets = static_cast<std::size_t>(std::ranges::count(text, '[') + std::ranges::count(text, '{'));
    if (text.size() > max_yaml_bytes || brackets > max_yaml_brackets) {
        return base::bad_input(fmt::format("{} has more than {} or {} brackets", file,
                                           base::format_bytes(max_yaml_bytes), max_yaml_brackets),
                               "check that it is a conda environment's file");
    }
    YamlDocument document(text, file);
    return conda_environment_in(document, file);
} catch (const base::Error& error) {
    return error;
}

} // namespace rwheel::spec
