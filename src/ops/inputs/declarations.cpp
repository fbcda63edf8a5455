#include "ops/inputs/declarations.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "gpu/vendor_index.h"
#include "ops/inputs/inputs.h"
#include "ops/toml_file.h"
#include "ops/workspace/project_sources.h"
#include "ops/workspace/workspace.h"
#include "spec/conda_environment.h"
#include "spec/readme.h"
#include "spec/toml.h"

#include <algorithm>

namespace rwheel::ops {

extern const std::string_view setup_reader_script;

namespace {

base::Json toml_in(const base::Path& file) {
    require_input(base::to_text(file));
    return *spec::parse_toml(read_toml_text(file), base::to_text(file));
}

spec::Declaration conda_declaration(const Context& context, const base::Path& file,
                                    const spec::CondaEnvironment& conda) {
    const std::string location = base::to_text(file);
    // conda runs pip in the file's folder.
    spec::Declaration declaration{read_requirements_text(context, location, conda.pip_lines, file.parent_path())};
    std::vector<spec::UserRequirement> lines;
    std::vector<std::string> left_out;
    for (const spec::CondaPackage& it : conda.packages) {
        const auto name = spec::PackageName::parse(context.catalogue().repositories.pypi_name_of(it.name));
        if (it.name == "python") {
            const auto pin = it.versions.pinned_version();
            declaration.python = pin ? *spec::SpecifierSet::parse(fmt::format("=={}.*", pin->series())) : it.versions;
        } else if (!name) {
            left_out.push_back(it.name);
        } else if (std::ranges::count(declaration.requirements, *name, &spec::UserRequirement::name) == 0) {
            // pip comes after conda, and so has the last word.
            lines.push_back({.name = *name, .specifier = it.versions, .origin = {location, it.line}});
        }
    }
    declaration.requirements.insert(declaration.requirements.begin(), lines.begin(), lines.end());
    std::erase(left_out, "pip");
    if (!left_out.empty()) {
        context.reporter().note(fmt::format("{} lists {}, which only conda installs", base::to_text(file.filename()),
                                            base::some_of(left_out, 8)));
    }
    return declaration;
}

/// Some are meant for `conda install --file`, as names that only conda has show.
spec::Declaration requirements_declaration(const Context& context, const base::Path& file, const base::Path& folder) {
    const std::string text = base::read_text_file(file);
    if (const spec::CondaEnvironment listed = spec::CondaEnvironment::from_export(text); !listed.packages.empty()) {
        return conda_declaration(context, file, listed);
    }
    spec::Declaration declaration{read_requirements(context, base::to_text(file), folder)};
    for (spec::UserRequirement& line : declaration.requirements) {
        if (is_conda_path(line)) {
            line.source.reset();
        }
    }
    const auto is_condas = [](const spec::UserRequirement& it) {
        return it.name && (it.name->is("python") || it.name->is("pytorch") || it.name->is("cudatoolkit"));
    };
    if (std::ranges::none_of(declaration.requirements, is_condas)) {
        return declaration;
    }
    spec::CondaEnvironment conda;
    std::erase_if(declaration.requirements, [&](const spec::UserRequirement& it) {
        const std::string name = it.name ? it.name->to_string() : "";
        const bool differs = !it.source && context.catalogue().repositories.pypi_name_of(name) != name;
        if (differs) {
            conda.packages.push_back({.name = name, .versions = it.specifier, .line = it.origin.line});
        }
        return differs;
    });
    const spec::Declaration renamed = conda_declaration(context, file, conda);
    declaration.python = renamed.python;
    declaration.requirements.insert(declaration.requirements.begin(), renamed.requirements.begin(),
                                    renamed.requirements.end());
    return declaration;
}

void add_stated(const spec::PyProject& project, const base::Path& file, spec::Declaration& declaration) {
    const auto stated = project.static_dependencies();
    for (const spec::Requirement& it : stated ? stated->requirements.items() : std::vector<spec::Requirement>()) {
        if (it.marker.extras_named().empty()) {
            declaration.requirements.emplace_back(*spec::UserRequirement::from(it, file.parent_path())).origin = {
                base::to_text(file)};
        }
    }
    declaration.python = stated && !stated->requires_python.empty() ? stated->requires_python : declaration.python;
}

spec::Declaration poetry_declaration(const base::Path& file) {
    const spec::PyProject project = *spec::PyProject::parse(read_toml_text(file), base::to_text(file));
    spec::Declaration declaration = spec::Declaration::from_poetry(project.tool("poetry"), file);
    // Beside `[project]`, Poetry's own table only says where packages come from.
    if (!project.table("project")["dependencies"].is_null()) {
        std::erase_if(declaration.requirements, [](const spec::UserRequirement& it) { return !it.source; });
    }
    add_stated(project, file, declaration);
    return declaration;
}

/// As far as it can be told without a build.
spec::Declaration setup_declaration(const base::Path& folder, const env::Interpreter& python) {
    const base::Outcome told =
        base::try_run({.program = python.base_executable,
                       .arguments = {"-IBS", "-c", std::string(setup_reader_script), base::to_text(folder)}});
    const auto found = base::Json::parse(told.output);
    spec::Declaration declaration;
    for (const std::string& text : found ? (*found)["requirements"].texts() : std::vector<std::string>()) {
        if (const auto line = spec::Requirement::parse_leniently(text); line && line->url.empty()) {
            declaration.requirements.emplace_back(*spec::UserRequirement::from(*line)).origin = {
                base::to_text(folder / (base::exists(folder / "setup.py") ? "setup.py" : "setup.cfg"))};
        }
    }
    if (const auto allowed = spec::SpecifierSet::parse_leniently(found ? (*found)["python"].text() : "")) {
        declaration.python = *allowed;
    }
    return declaration;
}

spec::Declaration readme_declaration(const base::Path& file) {
    spec::Readme readme = spec::Readme::parse(base::read_text_file(file), base::to_text(file));
    spec::Declaration declaration;
    declaration.requirements = std::move(readme.packages);
    declaration.constraints = std::move(readme.pins);
    return declaration;
}

/// conda's `unzip` is not PyPI's. A name must have something to show for it: a version, which the index is then asked
/// for, an entry in the catalogue, or an import in the repository.
spec::CondaEnvironment without_strangers(const Context& context, const Repository& repository) {
    const base::Path& file = repository.declaration;
    spec::CondaEnvironment conda = *spec::CondaEnvironment::parse(base::read_text_file(file), base::to_text(file));
    const catalogue::RepositoryFacts& facts = context.catalogue().repositories;
    std::set<std::string> known = repository.mentioned_modules();
    for (const std::string& entry : facts.modules) {
        for (const spec::Requirement& it : facts.suppliers_of(entry.substr(0, entry.find(' ')))) {
            known.insert(it.name.to_string());
        }
    }
    std::vector<std::string> strangers;
    std::erase_if(conda.packages, [&](const spec::CondaPackage& it) {
        const bool is_stranger = it.versions.empty() && facts.pypi_name_of(it.name) == it.name &&
                                 !known.contains(spec::normalize_name(it.name));
        if (is_stranger) {
            strangers.push_back(it.name);
        }
        return is_stranger;
    });
    if (!strangers.empty()) {
        context.reporter().note(
            fmt::format("left out {} of {}: no script imports such a name, and on PyPI it may be another project's",
                        base::some_of(strangers, 8), base::to_text(file.filename())));
    }
    return conda;
}

spec::Declaration declaration_of(const Context& context, const Repository& repository, const env::Interpreter& python) {
    const base::Path& file = repository.declaration;
    const base::Path project = repository.folder / "pyproject.toml";
    if (file == project || is_other_tools_file(base::to_lower(base::to_text(file.filename())))) {
        const bool is_condas = file.extension() == ".yml" || file.extension() == ".yaml";
        return is_condas ? conda_declaration(context, file, without_strangers(context, repository))
                         : read_declaration(context, file);
    }
    spec::Declaration declaration;
    if (!file.empty()) {
        declaration = requirements_declaration(context, file, repository.folder);
    } else if (repository.is_package) {
        declaration = setup_declaration(repository.folder, python);
    } else if (const auto readme = repository.readme()) {
        declaration = readme_declaration(*readme);
    }
    add_stated(pyproject_in(repository.folder).value_or(spec::PyProject()), project, declaration);
    return declaration;
}

/// The lock was made for one torch, and a package that is here has been chosen already.
void let_lock_yield(const catalogue::Catalogue& catalogue, const env::Installed& installed,
                    std::vector<spec::UserRequirement> locked, Goal& goal) {
    for (spec::UserRequirement& line : locked) {
        const spec::PackageName name = *line.name;
        if (catalogue.is_support(name) || installed.find(name) != nullptr) {
            continue;
        }
        if (catalogue.is_exclusive(name) || catalogue.is_companion(name)) {
            line.hashes.clear();
        } else if (line.marker.empty()) {
            goal.preferences.emplace(name, line.specifier.pinned_version().value());
        }
        goal.constraints.push_back(
            {std::move(line), Asker::User, "", {catalogue.is_exclusive(name) ? Rank::Must : Rank::Lock, false, true}});
    }
}

} // namespace

bool is_other_tools_file(std::string_view name) {
    return name.ends_with(".yml") || name.ends_with(".yaml") || name == "pipfile" || name == "pipfile.lock" ||
           name == "poetry.lock";
}

spec::Declaration read_declaration(const Context& context, const base::Path& file) {
    require_input(base::to_text(file));
    const std::string name = base::to_lower(base::to_text(file.filename()));
    if (name == "pyproject.toml" || name == "pipfile") {
        return name == "pipfile" ? spec::Declaration::from_pipfile(toml_in(file), file) : poetry_declaration(file);
    }
    if (!name.ends_with(".lock")) {
        return conda_declaration(context, file,
                                 *spec::CondaEnvironment::parse(base::read_text_file(file), base::to_text(file)));
    }
    const base::Path source = file.parent_path() / (name == "poetry.lock" ? "pyproject.toml" : "Pipfile");
    if (!base::is_file(source)) {
        throw base::bad_input(
            fmt::format("{} does not say by itself which of its packages are wanted", base::to_text(file)),
            fmt::format("put the {} that it was made from beside it", base::to_text(source.filename())));
    }
    spec::Declaration declaration = read_declaration(context, source);
    if (name == "poetry.lock") {
        declaration.add_poetry_lock(toml_in(file), file);
        return declaration;
    }
    const auto lock = base::Json::parse(read_toml_text(file));
    if (!lock) {
        throw lock.error().within(base::to_text(file)).with_hint("run `pipenv lock`, or name the Pipfile");
    }
    declaration.add_pipfile_lock(*lock, file);
    return declaration;
}

void add_declaration(const Context& context, spec::Declaration declaration, Request& request) {
    for (const auto& [name, url] : declaration.homes) {
        if (gpu::recognise_index(context.catalogue(), url)) {
            base::add_once(declaration.extra_index_urls, url);
        } else {
            request.goal.own_indexes.emplace(name, *index::Location::simple(url));
        }
    }
    std::ranges::move(declaration.locked, std::back_inserter(declaration.constraints));
    request.add(std::move(declaration));
}

spec::SpecifierSet add_repository(const Context& context, const Repository& repository,
                                  const env::Environment& environment, Request& request) {
    spec::Declaration declaration = declaration_of(context, repository, environment.interpreter);
    spec::SpecifierSet python = declaration.python;
    Goal& goal = request.goal;
    let_lock_yield(context.catalogue(), env::Installed::scan(environment, env::Installed::Requirements::Skipped),
                   std::exchange(declaration.locked, {}), goal);
    add_declaration(context, std::move(declaration), request);
    const auto is_itself = [&](const Demand& it) { return folder_of(it.source) == repository.folder; };
    if (repository.is_package && std::ranges::none_of(goal.requirements, is_itself)) {
        const base::Path& file = repository.declaration;
        goal.requirements.push_back({{.source = {{.kind = spec::DirectUrl::Kind::Directory,
                                                  .url = base::file_url(repository.folder),
                                                  .editable = true}},
                                      .origin = {base::to_text(!file.empty() ? file : repository.folder)}},
                                     Asker::User,
                                     "",
                                     {Rank::Application, false, true}});
    }
    // `setup.py develop` put the whole folder on the path, and many count on that for packages without `__init__.py`.
    for (Demand& line : goal.requirements) {
        const auto folder = folder_of(line.source);
        if (line.source && line.source->editable && line.config_settings.empty() &&
            !(folder && base::exists(*folder / "pyproject.toml"))) {
            line.config_settings = {"editable_mode=compat"};
        }
    }
    return python;
}

} // namespace rwheel::ops
