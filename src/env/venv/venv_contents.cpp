#include "env/venv/venv_contents.h"

#include "base/fs/files.h"
#include "base/fs/temp_directory.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"
#include "env/transaction/journal.h"
#include "env/transaction/python_switch.h"
#include "env/transaction/set_aside.h"

namespace rwheel::env {
namespace {

using base::Path;

void remove_with_empty_parents(const Path& path, const Path& root) {
    base::remove_tree(path);
    for (Path folder = path.parent_path(); folder != root && base::remove_directory_if_empty(folder);) {
        folder = folder.parent_path();
    }
}

/// A data file that was edited, such as one in `etc/`, is the user's.
void remove_files_outside(const Path& site, const Environment& environment) {
    const std::string prefix = prefix_of(environment, site);
    const std::string scripts = prefix_of(environment, environment.scheme.scripts);
    const ReservedPaths reserved(environment);
    for (const base::DirectoryEntry& entry : base::list_directory(site)) {
        if (!is_record_folder(entry.name)) {
            continue;
        }
        for (const wheel::RecordEntry& row : recorded_files(site / base::to_path(entry.name))) {
            const std::string path = locate_recorded(environment, prefix, row.path).value_or(prefix);
            const Path file = environment.root() / base::to_path(path);
            if (!path.starts_with(prefix) && !reserved.contains(path) && base::is_file(file) &&
                (path.starts_with(scripts) || row.hash.empty() || wheel::has_recorded_hash(file, row.hash))) {
                remove_with_empty_parents(file, environment.root());
            }
        }
    }
}

} // namespace

std::vector<Path> venv_sites(const Path& root) {
    std::vector<Path> sites;
    for (const base::DirectoryEntry& lib : base::list_directory(root)) {
        const std::string name = base::to_lower(lib.name);
        // `lib64` is often a link to `lib`, and `lib` may be one to another disk.
        if (name != "lib" && (name != "lib64" || lib.kind != base::FileKind::Directory)) {
            continue;
        }
        for (const base::DirectoryEntry& entry : base::list_directory(root / lib.name)) {
            const Path folder = root / lib.name / base::to_path(entry.name);
            if (entry.name == "site-packages") {
                sites.push_back(folder);
            } else if (entry.name.starts_with("py") && base::is_directory(folder / "site-packages")) {
                sites.push_back(folder / "site-packages");
            }
        }
    }
    return sites;
}

std::vector<Path> venv_scripts(const Environment& environment) {
    const ReservedPaths reserved(environment);
    std::vector<Path> scripts;
    for (const base::DirectoryEntry& entry : base::list_directory(environment.scheme.scripts)) {
        const Path file = environment.scheme.scripts / base::to_path(entry.name);
        const bool is_named_so = is_activation_script(entry.name) || is_pip_script(entry.name) ||
                                 reserved.contains(environment.relative(file));
        if (is_named_so && entry.kind != base::FileKind::Directory) {
            scripts.push_back(file);
        }
    }
    return scripts;
}

void set_users_files_aside(const Environment& environment, base::Reporter& reporter) {
    SetAside aside(environment, reporter);
    for (const base::DirectoryEntry& entry : base::list_directory(work_root(environment))) {
        aside.take_from(work_root(environment) / base::to_path(entry.name) / "old");
    }
    for (const Path& script : venv_scripts(environment)) {
        if (is_activation_script(base::to_text(script.filename())) &&
            python_switch::is_edited_since_made(script, environment.root())) {
            aside.take(script, environment.relative(script));
        }
    }
    for (const Path& site : venv_sites(environment.root())) {
        const std::string prefix = prefix_of(environment, site);
        std::vector<std::string> paths;
        for (const std::string& name : base::list_files_below(site)) {
            if (!is_hook_name(name) && !name.starts_with("_virtualenv.")) {
                paths.push_back(prefix + name);
            }
        }
        for (const std::string& path : users_files(environment.root(), std::move(paths), environment)) {
            aside.take(environment.root() / base::to_path(path), path);
        }
    }
}

void clear_venv(const Environment& environment) {
    const Path& root = environment.root();
    for (const base::DirectoryEntry& entry : base::list_directory(environment.state_folder())) {
        if (entry.name != SetAside::folder_name) {
            base::try_remove_tree(environment.state_folder() / base::to_path(entry.name));
        }
    }
    for (const Path& site : venv_sites(root)) {
        remove_files_outside(site, environment);
        // Windows lets a DLL that some program has loaded be moved, but not deleted. A later install gets it.
        if (!base::try_remove_tree(site)) {
            base::move_tree(site, work_root(environment) / base::unique_token());
        }
        remove_with_empty_parents(site, root);
    }
    for (const Path& script : venv_scripts(environment)) {
        base::remove_file(script);
    }
    base::remove_directory_if_empty(environment.state_folder());
}

} // namespace rwheel::env
