#include "ops/setup/applications.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/python/discovery.h"
#include "env/venv/venv_config.h"
#include "gpu/table_reader.h"
#include "ops/shim/record.h"

#include <algorithm>

namespace rwheel::ops {

extern const std::string_view known_applications_text;

namespace {

using gpu::TableReader;

std::vector<std::string> list_at(TableReader& table, std::string_view key) {
    return table.texts(key).value_or(std::vector<std::string>());
}

base::Path path_below(const base::Path& folder, const std::string& relative) {
    return base::absolute_path(folder / base::to_path(relative));
}

/// `folder` or one inside it that has the entry's markers.
std::optional<base::Path> marked_folder(TableReader& entry, const base::Path& folder) {
    const std::vector<std::string> markers = list_at(entry, "markers");
    std::vector<std::string> places = list_at(entry, "inside");
    places.insert(places.begin(), ".");
    for (const std::string& place : places) {
        base::Path home = path_below(folder, place);
        if (std::ranges::all_of(markers, [&](const std::string& it) { return base::exists(path_below(home, it)); })) {
            return home;
        }
    }
    return std::nullopt;
}

/// Nothing if the file is absent, or is for another machine.
std::optional<base::Path> suitable_file(TableReader& choice, const base::Path& home, gpu::Runtime runtime) {
    const base::Path file = path_below(home, choice.required_text("file"));
    const std::string here = base::host_is_windows() ? "windows" : "linux";
    const bool suits_system = choice.text("system").value_or(here) == here;
    const auto runtimes = choice.texts("runtimes");
    const bool suits_runtime = !runtimes || base::has(*runtimes, gpu::runtime_key(runtime));
    return suits_system && suits_runtime && base::is_file(file) ? std::optional(file) : std::nullopt;
}

void read_plugins(TableReader& table, Application& application) {
    const base::Path folder = path_below(application.folder, table.required_text("folder"));
    const std::string requirements = table.required_text("requirements");
    const std::string disabled = table.required_text("disabled");
    application.plugin_noun = table.required_text("noun");
    for (const base::DirectoryEntry& it : base::list_directory(folder)) {
        const base::Path path = folder / base::to_path(it.name);
        const base::Path entry = base::is_directory(path) ? path / "__init__.py" : path;
        const base::Path file = path / base::to_path(requirements);
        if (!it.name.ends_with(disabled) && entry.extension() == ".py" && base::is_file(entry)) {
            const bool has_file = entry != path && base::is_file(file);
            application.plugins.push_back({{it.name, entry}, has_file ? std::optional(file) : std::nullopt});
        }
    }
}

/// A venv whose Python is gone still counts, as it holds the user's packages.
bool is_environment(const base::Path& folder) {
    return base::is_directory(folder) && (env::python_in(folder) || env::VenvConfig::read(folder));
}

/// Nothing if there is neither an environment nor anything to install.
std::optional<Application> read_application(TableReader& entry, const base::Path& home, gpu::Runtime runtime) {
    Application it{.name = entry.text("name").value_or(base::to_text(home.filename())),
                   .folder = home,
                   .pythons = spec::SpecifierSet::parse(entry.text("python").value_or("")).value(),
                   .packages = list_at(entry, "packages"),
                   .retargets = entry.flag("retarget").value_or(false)};
    entry.each("requirements", [&](TableReader& choice) {
        if (const auto file = suitable_file(choice, home, runtime)) {
            it.requirements.push_back(*file);
        }
    });
    entry.each("start", [&](TableReader& choice) {
        const std::string arguments = choice.text("arguments").value_or("");
        if (const auto file = suitable_file(choice, home, runtime); file && it.start_file.empty()) {
            it.start_file = *file;
            it.start_arguments = arguments;
        }
    });
    entry.each("plugins", [&](TableReader& table) { read_plugins(table, it); });
    if (const auto file = entry.text("entry")) {
        it.entry = path_below(home, *file);
    }
    std::vector<base::Path> places;
    for (const std::string& place : list_at(entry, "environments")) {
        places.push_back(path_below(home, place));
    }
    if (entry.flag("project").value_or(false)) {
        it.project = Workspace::find(home);
        if (!it.project || it.project->current != home || it.project->declares_nothing()) {
            return std::nullopt;
        }
        places = {it.project->environment_folder()};
    }
    const auto found = std::ranges::find_if(places, is_environment);
    it.has_environment = found != places.end();
    it.environment = it.has_environment ? *found : places.front();
    const bool needs_something = it.project || !it.requirements.empty() || !it.packages.empty();
    return it.has_environment || needs_something ? std::optional(it) : std::nullopt;
}

/// Calls `take` with each entry at `key` that fits `folder`, and with the folder that has its markers, until it agrees.
void find_entry(std::string_view key, const base::Path& folder,
                const std::function<bool(TableReader&, const base::Path&)>& take) {
    bool is_taken = false;
    TableReader::read(known_applications_text, "applications.toml", [&](TableReader& file) {
        file.skip_rest();
        file.each(key, [&](TableReader& entry) {
            if (const auto home = is_taken ? std::nullopt : marked_folder(entry, folder)) {
                is_taken = take(entry, *home);
            } else {
                entry.skip_rest();
            }
        });
    });
}

std::optional<Application> application_in(const base::Path& folder, gpu::Runtime runtime) {
    std::optional<Application> found;
    find_entry("application", folder, [&](TableReader& entry, const base::Path& home) {
        found = read_application(entry, home, runtime);
        return found.has_value();
    });
    return found;
}

FolderContents contents_of(const base::Path& folder, gpu::Runtime runtime) {
    FolderContents contents;
    find_entry("launcher", folder, [&](TableReader& entry, const base::Path& home) {
        const base::Path uv = path_below(home, entry.required_text("uv").append(program_suffix()));
        const base::Path members = path_below(home, entry.required_text("applications"));
        contents = {entry.required_text("name"), base::is_file(uv) ? std::optional(uv) : std::nullopt};
        for (const base::DirectoryEntry& member : base::list_directory(members)) {
            const base::Path path = members / base::to_path(member.name);
            // The launcher makes the environments.
            if (auto it = base::is_directory(path) ? application_in(path, runtime) : std::nullopt;
                it && it->has_environment) {
                contents.applications.push_back(std::move(*it));
            }
        }
        return true;
    });
    if (auto it = contents.launcher.empty() ? application_in(folder, runtime) : std::nullopt) {
        contents.applications.push_back(std::move(*it));
    }
    return contents;
}

} // namespace

FolderContents recognise(const base::Path& folder, gpu::Runtime runtime) {
    if (!base::is_directory(folder)) {
        throw base::bad_input(fmt::format("there is no folder `{}`", base::to_text(folder)),
                              "name the folder that holds the application");
    }
    FolderContents contents = contents_of(base::absolute_path(folder), runtime);
    if (contents.applications.empty() && !contents.uv) {
        throw base::not_found(fmt::format("found nothing to set up in {}", base::to_text(base::absolute_path(folder))),
                              contents.launcher.empty()
                                  ? "put rwheel in the application's folder, where its start script or "
                                    "requirements.txt is, and run it there"
                                  : fmt::format("install one package in {} first", contents.launcher));
    }
    return contents;
}

} // namespace rwheel::ops
