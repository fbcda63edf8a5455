#include "cli/settings/uv_settings.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/options/flags.h"
#include "cli/settings/toml_values.h"

#include <array>
#include <span>

namespace rwheel::cli {
namespace {

using base::Path;
using OptionKeys = std::pair<const Option*, std::string_view>;

constexpr auto variables_for_uv_alone = std::to_array<OptionKeys>({
    {&flags::directory, "UV_WORKING_DIR"},
    {&flags::project, "UV_PROJECT"},
    {&flags::no_editable, "UV_NO_EDITABLE"},
});

constexpr auto keys_for_all = std::to_array<OptionKeys>({
    {&flags::index_url, "index-url"},
    {&flags::extra_index_url, "extra-index-url"},
    {&flags::find_links, "find-links"},
    {&flags::no_index, "no-index"},
    {&flags::index_strategy, "index-strategy"},
    {&flags::torch_backend, "torch-backend"},
    {&flags::prerelease, "prerelease"},
    {&flags::resolution, "resolution"},
    {&flags::exclude_newer, "exclude-newer"},
    {&flags::require_hashes, "require-hashes"},
    {&flags::no_binary, "no-binary no-binary-package"},
    {&flags::only_binary, "only-binary no-build no-build-package"},
    {&flags::no_build_isolation, "no-build-isolation"},
    {&flags::no_sources, "no-sources"},
    {&flags::offline, "offline"},
    {&flags::proxy, "https-proxy"},
    {&flags::trusted_host, "allow-insecure-host"},
    {&flags::cache_dir, "cache-dir"},
    {&flags::no_cache, "no-cache"},
    {&flags::link_mode, "link-mode"},
    {&flags::compile_bytecode, "compile-bytecode"},
    {&borrowed::constraints, "constraint-dependencies"},
    {&borrowed::overrides, "override-dependencies"},
    {&borrowed::excludes, "exclude-dependencies"},
    {&borrowed::build_constraints, "build-constraint-dependencies"},
});

constexpr auto keys_for_uv_pip = std::to_array<OptionKeys>({
    {&flags::python, "python"},
    {&flags::system, "system"},
    {&flags::target, "target"},
    {&flags::break_system_packages, "break-system-packages"},
    {&flags::python_version, "python-version"},
    {&flags::python_platform, "python-platform"},
    {&flags::extra, "extra"},
    {&flags::all_extras, "all-extras"},
    {&flags::group, "group"},
    {&flags::no_deps, "no-deps"},
    {&flags::upgrade, "upgrade"},
    {&flags::upgrade_package, "upgrade-package"},
    {&flags::reinstall, "reinstall"},
    {&flags::reinstall_package, "reinstall-package"},
    {&flags::allow_empty, "allow-empty-requirements"},
    {&flags::config_settings, "config-settings"},
    {&flags::output_file, "output-file"},
    {&flags::generate_hashes, "generate-hashes"},
    {&flags::no_annotate, "no-annotate"},
    {&flags::no_header, "no-header"},
    {&flags::no_strip_extras, "no-strip-extras"},
    {&flags::no_emit_package, "no-emit-package"},
    {&flags::emit_index_url, "emit-index-url"},
    {&flags::emit_find_links, "emit-find-links"},
    {&flags::emit_index_annotation, "emit-index-annotation"},
    {&borrowed::unsupported, "prefix"},
    {&borrowed::unsupported_for_requests, "no-extra universal"},
    {&borrowed::unsupported_for_package, "dependency-metadata exclude-newer-package no-sources-package"},
    {&borrowed::unsupported_for_build,
     "config-settings-package extra-build-dependencies extra-build-variables no-build-isolation-package"},
});

/// These are for uv's other commands, are read elsewhere, or cannot change what is installed.
constexpr std::string_view other_uv_keys =
    "add-bounds annotation-style audit build-backend cache-keys check-url concurrent-builds concurrent-downloads "
    "concurrent-installs conflicts custom-compile-command default-groups dependency-groups dev-dependencies "
    "environments fork-strategy index keyring-provider managed native-tls package pip preview preview-features "
    "publish-url pypy-install-mirror python-downloads python-downloads-json-url python-install-mirror "
    "python-preference required-environments required-version sources strict system-certs trusted-publishing "
    "verify-hashes workspace";

const Option* option_among(std::span<const OptionKeys> table, std::string_view key) {
    const auto found = std::ranges::find_if(
        table, [&](const OptionKeys& entry) { return base::has(base::split_words(entry.second), key); });
    return found == table.end() ? nullptr : found->first;
}

/// The packages that a setting is for: the keys of a table, or the items of a list, each a name or a table with one.
std::vector<Value> packages_in(const toml::node& node, const std::string& origin) {
    std::vector<Value> names;
    if (const toml::table* table = node.as_table()) {
        for (const auto& [name, ignored] : *table) {
            names.push_back({std::string(name.str()), origin});
        }
    } else if (const toml::array* items = node.as_array()) {
        for (const toml::node& item : *items) {
            names.push_back({item.value_or(item.at_path("name").value_or(std::string())), origin});
        }
    }
    return names;
}

std::vector<Value> uv_values(const toml::node& node, const Option& option, const Path& file, std::string_view key) {
    const std::string origin = origin_of(node, file, key);
    if (&option == &borrowed::unsupported_for_package || &option == &borrowed::unsupported_for_build) {
        return packages_in(node, origin);
    }
    if (node.is_boolean() && !option.is_switch()) {
        return node.value_or(false) ? std::vector<Value>{{":all:", origin}} : std::vector<Value>{};
    }
    if (&option == &borrowed::unsupported || &option == &borrowed::unsupported_for_requests ||
        &option == &borrowed::unknown) {
        return node.value_or(true) ? std::vector<Value>{{"true", origin}} : std::vector<Value>{};
    }
    return values_of(node, option, file, key);
}

void read_uv_table(ValuesByOption& values, const toml::table& table, const Path& file, bool for_uv_pip) {
    for (const auto& [key, node] : table) {
        const Option* option = option_among(keys_for_all, key);
        if (option == nullptr && for_uv_pip && !base::has(base::split_words(other_uv_keys), key.str())) {
            option = option_among(keys_for_uv_pip, key);
            option = option != nullptr ? option : &borrowed::unknown;
        }
        if (option != nullptr) {
            std::ranges::move(uv_values(node, *option, file, key), std::back_inserter(values[option]));
        }
    }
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

bool has_uv_table(const Path& pyproject) {
    // A file that only other tools read must not stop a command by its faults.
    return base::is_file(pyproject) && base::contains(base::read_file(pyproject), "tool.uv") &&
           read_table(pyproject)["tool"]["uv"].is_table();
}

Path system_uv_file() {
    if (base::host_system() == base::OperatingSystem::Windows) {
        return base::to_path(base::variable("SYSTEMDRIVE").value_or("C:") + "\\ProgramData\\uv\\uv.toml");
    }
    const std::string folders = base::variable("XDG_CONFIG_DIRS").value_or("/etc/xdg");
    for (const std::string_view folder : base::split(folders, ':')) {
        if (const Path file = base::to_path(folder) / "uv" / "uv.toml"; !folder.empty() && base::is_file(file)) {
            return file;
        }
    }
    return "/etc/uv/uv.toml";
}

} // namespace

Source uv_variables(Dialect dialect) {
    return [dialect](const Option& option) {
        std::string_view names = option.uv_variables;
        for (const auto& [each, own] : variables_for_uv_alone) {
            names = each == &option && dialect == Dialect::Uv ? own : names;
        }
        for (const std::string_view name : base::split_words(names)) {
            const std::string text = base::variable(name).value_or("");
            std::vector<Value> values = values_in(
                &option == &flags::find_links ? base::replace_all(text, ",", " ") : text, option, std::string(name));
            if (!values.empty()) {
                return values;
            }
        }
        return std::vector<Value>{};
    };
}

std::vector<Path> uv_configuration_files(const Path& start) {
    std::vector<Path> files;
    for (const Path& folder : base::folders_up_from(start)) {
        const bool has_own = base::is_file(folder / "uv.toml");
        if (has_own || has_uv_table(folder / "pyproject.toml")) {
            files.push_back(folder / (has_own ? "uv.toml" : "pyproject.toml"));
            break;
        }
    }
    for (const Path& file : {base::user_config_directory() / "uv" / "uv.toml", system_uv_file()}) {
        if (base::is_file(file)) {
            base::add_once(files, file);
        }
    }
    return files;
}

Source uv_file_source(const Path& file, bool for_uv_pip) {
    const toml::table whole = read_table(file);
    const toml::table* table = file.filename() == "pyproject.toml" ? whole["tool"]["uv"].as_table() : &whole;
    ValuesByOption values;
    if (table == nullptr) {
        return source_of(values);
    }
    read_uv_table(values, *table, file, for_uv_pip);
    // Of several values the last counts, so these win.
    if (const toml::table* pip = (*table)["pip"].as_table()) {
        read_uv_table(values, *pip, file, for_uv_pip);
    }
    if (const toml::array* indexes = (*table)["index"].as_array()) {
        add_uv_indexes(values, *indexes, file);
    }
    return source_of(std::move(values));
}

} // namespace rwheel::cli
