#include "ops/workspace/repository.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "env/transaction/git.h"
#include "ops/workspace/workspace.h"
#include "spec/readme.h"

#include <algorithm>
#include <ranges>

namespace rwheel::ops {
namespace {

constexpr std::string_view usual_declarations =
    "requirements.txt poetry.lock Pipfile.lock Pipfile environment.yml environment.yaml env.yml env.yaml conda.yml "
    "conda.yaml conda_env.yml conda_env.yaml conda-env.yml requirement.txt requirements.in requirements-base.txt "
    "requirements_base.txt requirements/requirements.txt requirements/base.txt requirements/common.txt "
    "requirements/main.txt requirements/runtime.txt src/requirements.txt code/requirements.txt docker/requirements.txt";
constexpr std::string_view usual_scripts =
    "main.py app.py webui.py inference.py infer.py demo.py predict.py generate.py sample.py run.py test.py train.py";

std::string text_if_present(const base::Path& file) {
    constexpr std::uint64_t most_bytes = 4 << 20;
    const auto info = base::file_info(file);
    const bool is_read = info && info->kind == base::FileKind::File && info->size <= most_bytes;
    const auto text = base::decode_text(is_read ? base::read_file(file) : "");
    return text ? *text : "";
}

/// Some repositories call their own installer `setup.py`, and some have `conda.yaml` for another purpose.
bool is_what_its_name_says(const base::Path& file) {
    const base::Path folder = file.parent_path();
    if (file.filename() == "setup.py") {
        const std::string text = text_if_present(file);
        return base::contains(text, "setup(") &&
               (base::contains(text, "setuptools") || base::contains(text, "distutils"));
    }
    if (file.extension() == ".yml" || file.extension() == ".yaml") {
        return base::contains(text_if_present(file), "dependencies:");
    }
    return base::is_file(file) && (file.filename() != "poetry.lock" || base::is_file(folder / "pyproject.toml")) &&
           (file.filename() != "Pipfile.lock" || base::is_file(folder / "Pipfile"));
}

/// Nothing for what is no folder, or may not be read.
std::vector<base::DirectoryEntry> entries_of(const base::Path& folder) {
    std::vector<base::DirectoryEntry> entries;
    if (base::is_directory(folder)) {
        base::try_on_disk([&] { entries = base::list_directory(folder); });
    }
    return entries;
}

std::vector<std::string> scripts_in(const base::Path& folder) {
    std::vector<std::string> names;
    for (const base::DirectoryEntry& it : entries_of(folder)) {
        if (it.name.ends_with(".py") && it.name != "setup.py" && !it.name.starts_with('_')) {
            names.push_back(it.name);
        }
    }
    return names;
}

/// The file that its README gives to pip, or else one with a name such as `requirements-gpu.txt`.
base::Path unusual_declaration(const Repository& repository) {
    const base::Path& folder = repository.folder;
    std::vector<std::string> names;
    for (const base::DirectoryEntry& it : entries_of(folder)) {
        if (const std::string name = base::to_lower(it.name);
            name.starts_with("requirements") && name.ends_with(".txt")) {
            names.push_back(it.name);
        }
    }
    std::ranges::sort(names, {},
                      [](const std::string& it) { return std::tuple(base::contains(it, "cpu"), it.size(), it); });
    const std::vector<std::string> shown =
        spec::Readme::parse(text_if_present(repository.readme().value_or("")), "").files;
    names.insert(names.begin(), shown.begin(), shown.end());
    for (const std::string& name : names) {
        base::Path file = base::absolute_path(folder / base::to_path(name));
        const auto is_for = [&](std::string_view word) { return base::contains(base::to_lower(name), word); };
        if (base::is_within(file, folder) && is_what_its_name_says(file) &&
            std::ranges::none_of(base::split_words("dev doc test lint extra option mac"), is_for)) {
            return file;
        }
    }
    return {};
}

} // namespace

Repository Repository::survey(const base::Path& folder) {
    Repository repository{folder};
    bool has_text = false;
    for (const std::string_view name : base::split_words(usual_declarations)) {
        const base::Path file = folder / base::to_path(name);
        if (!has_text && is_what_its_name_says(file)) {
            repository.declaration = file;
            has_text = base::file_info(file).value().size > std::size("\r\n");
        }
    }
    const spec::PyProject project = pyproject_in(folder).value_or(spec::PyProject());
    const base::Json& poetry = project.tool("poetry");
    if (repository.declaration.empty() && !poetry["dependencies"].is_null()) {
        repository.declaration = folder / "pyproject.toml";
    }
    const bool has_name = !project.table("project")["name"].is_null() || !poetry["name"].is_null();
    const bool is_virtual = is_declared_virtual(project) || poetry["package-mode"].dump() == "false";
    repository.is_package = !is_virtual && ((has_name && !project.table("build-system").is_null()) ||
                                            is_what_its_name_says(folder / "setup.py") ||
                                            base::contains(text_if_present(folder / "setup.cfg"), "[options]"));
    if (!repository.lists_needs() && !has_name) {
        repository.declaration = unusual_declaration(repository);
    }
    return repository;
}

bool Repository::has_scripts() const {
    return !scripts_in(folder).empty() || !scripts_in(folder / "src").empty() ||
           !scripts_in(folder / "scripts").empty();
}

std::set<std::string> Repository::mentioned_modules() const {
    constexpr std::size_t most_folders = 300;
    std::set<std::string> modules;
    std::vector folders{folder};
    for (std::size_t i = 0; i < std::min(folders.size(), most_folders); ++i) {
        const base::Path place = folders[i];
        for (const base::DirectoryEntry& it : entries_of(place)) {
            const base::Path path = place / base::to_path(it.name);
            const std::string text = it.name.ends_with(".py") ? text_if_present(path) : "";
            for (const std::string_view line : base::split_lines(text)) {
                const auto words =
                    base::contains(line, "import ") ? base::split_words(line) : std::vector<std::string_view>();
                if (words.size() > 1 && (words[0] == "import" || words[0] == "from")) {
                    modules.insert(spec::normalize_name(words[1].substr(0, words[1].find_first_of(".,;"))));
                }
            }
            if (it.kind == base::FileKind::Directory && !it.name.starts_with('.') &&
                !base::exists(path / "pyvenv.cfg")) {
                folders.push_back(path);
            }
        }
    }
    return modules;
}

std::optional<base::Path> Repository::home_of(std::string_view module) const {
    const std::string top(module.substr(0, module.find('.')));
    for (const base::Path& it : {folder, folder / "src"}) {
        const base::Path package = it / base::to_path(top);
        if (base::is_file(it / base::to_path(top + ".py")) || base::is_file(package / "__init__.py") ||
            !scripts_in(package).empty()) {
            return it;
        }
    }
    return std::nullopt;
}

std::optional<base::Path> Repository::readme() const {
    for (const base::DirectoryEntry& it : entries_of(folder)) {
        if (base::has(base::split_words("readme.md readme.rst readme.txt readme"), base::to_lower(it.name))) {
            return folder / base::to_path(it.name);
        }
    }
    return std::nullopt;
}

std::optional<base::Path> Repository::main_script() const {
    std::vector<std::string> names = spec::Readme::parse(text_if_present(readme().value_or("")), "").scripts;
    std::ranges::copy(base::split_words(usual_scripts) | std::views::transform([](auto it) { return std::string(it); }),
                      std::back_inserter(names));
    std::vector<std::string> all = scripts_in(folder);
    std::ranges::sort(all);
    // Such as demo_cli.py.
    for (const std::string_view usual : base::split_words(usual_scripts)) {
        const std::string start = base::replace_all(usual, ".py", "_");
        std::ranges::copy_if(all, std::back_inserter(names), [&](const std::string& it) {
            return all.size() == 1 || (it.starts_with(start) && start != "test_");
        });
    }
    std::erase_if(names, [&](const std::string& name) {
        const base::Path file = base::absolute_path(folder / base::to_path(name));
        return !base::is_file(file) || !base::is_within(file, folder) ||
               std::ranges::any_of(base::split_words("setup install download prepare preprocess convert"),
                                   [&](std::string_view word) { return base::contains(name, word); });
    });
    std::ranges::stable_partition(names, [](const std::string& it) { return !base::contains(it, "train"); });
    return names.empty() ? std::nullopt : std::optional(base::absolute_path(folder / base::to_path(names.front())));
}

std::vector<base::Path> Repository::files() const {
    return {declaration,         folder / "pyproject.toml", folder / "uv.lock",
            folder / "setup.py", folder / "setup.cfg",      folder / "Pipfile"};
}

std::vector<std::string> Repository::absent_submodules() const {
    std::vector<std::string> absent;
    const std::string modules = base::exists(folder / ".git") ? text_if_present(folder / ".gitmodules") : "";
    for (const std::string_view line : base::split_lines(modules)) {
        const auto setting = base::split_once(line, '=');
        const base::Path path = setting ? folder / base::to_path(base::trim(setting->second)) : base::Path();
        if (setting && base::trim(setting->first) == "path" && base::is_directory(path) &&
            base::list_directory(path).empty()) {
            absent.emplace_back(base::trim(setting->second));
        }
    }
    return absent;
}

std::optional<std::int64_t> date_of_repository(const base::Path& folder) {
    constexpr std::int64_t half_a_year = std::int64_t{183} * 24 * 60 * 60;
    const auto has_git = [](const base::Path& it) { return base::exists(it / ".git"); };
    if (std::ranges::none_of(base::folders_up_from(folder), has_git) || !base::find_program("git")) {
        return std::nullopt;
    }
    // Unlike `log`, this runs no program that the clone's own configuration names.
    const base::Outcome told =
        env::try_git(folder, {"rev-list", "--timestamp", "--max-count=1", "HEAD", "--", "*.py", "*requirement*",
                              "*env*.y*ml", "conda*.y*ml", "pyproject.toml", "setup.cfg", "Pipfile", "*.lock"});
    const auto date = base::parse_unsigned(std::string_view(told.output).substr(0, told.output.find(' ')));
    return told.succeeded() && date && static_cast<std::int64_t>(*date) < base::unix_time() - half_a_year
               ? std::optional(static_cast<std::int64_t>(*date))
               : std::nullopt;
}

} // namespace rwheel::ops
