#include "env/transaction/python_switch.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"
#include "env/transaction/environment_lock.h"
#include "env/transaction/set_aside.h"
#include "env/transaction/transaction.h"
#include "env/venv/venv_config.h"
#include "env/venv/venv_contents.h"

#include <array>
#include <set>

namespace rwheel::env::python_switch {
namespace {

using base::Path;

constexpr const char* parked_name = ".rwheel-switching";
constexpr const char* state_name = Environment::state_folder_name;
constexpr auto own_folders = std::to_array<std::string_view>({"bin", "scripts", "lib", "lib64", "include"});

bool is_own_folder(std::string_view name) {
    return base::has(own_folders, base::to_lower(name));
}

/// The files that the packages in `tree`, which is laid out like a venv, have outside a venv's own folders.
void add_data_files(const Path& tree, std::set<std::string>& paths) {
    for (const Path& site : venv_sites(tree)) {
        for (const base::DirectoryEntry& entry : base::list_directory(site)) {
            for (const wheel::RecordEntry& row : is_record_folder(entry.name)
                                                     ? recorded_files(site / base::to_path(entry.name))
                                                     : std::vector<wheel::RecordEntry>()) {
                const Path file =
                    row.path.starts_with("..") ? base::absolute_path(site / base::to_path(row.path)) : site;
                const std::string path = base::to_portable_text(file.lexically_relative(tree));
                const std::string top = path.substr(0, path.find('/'));
                if (!top.starts_with('.') && !is_own_folder(top) && top != VenvConfig::filename) {
                    paths.insert(path);
                }
            }
        }
    }
}

/// What is absent has been moved already, and a folder merges with the part of it that has.
void merge(const Path& from, const Path& to) {
    const auto source = base::entry_info(from);
    const auto target = base::entry_info(to);
    if (!source) {
        return;
    }
    if (target && source->kind == base::FileKind::Directory && target->kind == base::FileKind::Directory) {
        for (const base::DirectoryEntry& entry : base::list_directory(from)) {
            merge(from / base::to_path(entry.name), to / base::to_path(entry.name));
        }
        base::remove_directory_if_empty(from);
        return;
    }
    if (target) {
        merge(to, Path(to) += "~");
    }
    base::create_directories(to.parent_path());
    base::rename(from, to);
}

void move_contents(const Path& venv, const Path& to) {
    for (const std::string& path : contents(venv)) {
        merge(venv / base::to_path(path), to / base::to_path(path));
        for (std::string_view folder = parent_of(path);
             !folder.empty() && base::remove_directory_if_empty(venv / base::to_path(folder));) {
            folder = parent_of(folder);
        }
    }
}

/// The lock must stay the file that others wait for, and what was set aside must stay where the user was told.
std::vector<Path> state_of(const Path& venv) {
    std::vector<Path> paths;
    for (const base::DirectoryEntry& entry : base::list_directory(venv / state_name)) {
        if (entry.name != EnvironmentLock::lock_name && entry.name != SetAside::folder_name) {
            paths.push_back(venv / state_name / base::to_path(entry.name));
        }
    }
    return paths;
}

/// No RECORD vouches for these, so they would be taken for the user's.
void remove_own_files(const Path& venv) {
    for (const base::DirectoryEntry& entry : base::list_directory(venv)) {
        if (entry.name.starts_with(VenvConfig::filename) && entry.name.ends_with(".tmp")) {
            base::remove_file(venv / base::to_path(entry.name));
        }
    }
    for (const char* scripts : {"bin", "Scripts"}) {
        for (const base::DirectoryEntry& entry : base::list_directory(venv / scripts)) {
            const Path file = venv / scripts / base::to_path(entry.name);
            if (is_interpreter_name(entry.name) || is_pip_script(entry.name) ||
                (is_activation_script(entry.name) && !is_edited_since_made(file, venv))) {
                base::remove_tree(file);
            }
        }
    }
    for (const Path& site : venv_sites(venv)) {
        for (const base::DirectoryEntry& entry : base::list_directory(site)) {
            if (is_hook_name(entry.name)) {
                base::remove_tree(site / base::to_path(entry.name));
            }
        }
    }
    if (const auto link = base::entry_info(venv / "lib64"); link && link->kind == base::FileKind::Symlink) {
        base::remove_file(venv / "lib64");
    }
}

Path discard_folder(const Path& parked) {
    return make_unlisted_work_folder(parked / state_name / "work" / "other-python");
}

void discard_new_venv(const Path& venv, const Path& parked) {
    remove_own_files(venv);
    move_contents(venv, discard_folder(parked));
    // Its transactions may have displaced files of the user's.
    merge(venv / state_name / "work", parked / state_name / "work");
    std::ranges::for_each(state_of(venv), base::remove_tree);
}

} // namespace

bool is_edited_since_made(const Path& script, const Path& venv) {
    constexpr std::int64_t time_to_make_ns = 2'000'000'000;
    const auto edited = base::entry_info(script);
    // `python -m venv` writes them all together, but only once it has installed pip.
    std::int64_t oldest = INT64_MAX;
    for (const base::DirectoryEntry& entry : base::list_directory(script.parent_path())) {
        if (const Path other = script.parent_path() / base::to_path(entry.name);
            is_activation_script(entry.name) && other != script) {
            oldest = std::min(oldest, base::entry_info(other).value_or(base::FileInfo()).modified_ns);
        }
    }
    const auto made = base::file_info(venv / VenvConfig::filename);
    return made && edited &&
           edited->modified_ns > std::max(made->modified_ns, oldest == INT64_MAX ? 0 : oldest) + time_to_make_ns;
}

Path parked_folder(const Path& venv) {
    return venv / parked_name;
}

bool is_open(const Path& venv) {
    return base::exists(venv / parked_name);
}

void begin(const Path& venv) {
    // A revert then needs next to no room on the disk.
    discard_folder(venv / parked_name);
}

std::vector<std::string> contents(const Path& venv) {
    std::set<std::string> data;
    add_data_files(venv, data);
    // A transaction that was cut short has put files in place before their records.
    for (const base::DirectoryEntry& work : base::list_directory(venv / state_name / "work")) {
        const Path staged = venv / state_name / "work" / base::to_path(work.name) / "new";
        std::set<std::string> arriving;
        add_data_files(staged, arriving);
        std::erase_if(arriving, [&](const std::string& path) { return base::exists(staged / base::to_path(path)); });
        data.merge(arriving);
    }
    // They come first, as their records are needed to find them again.
    std::vector<std::string> paths;
    std::ranges::copy_if(data, std::back_inserter(paths),
                         [&](const std::string& path) { return base::is_file(venv / base::to_path(path)); });
    for (const base::DirectoryEntry& entry : base::list_directory(venv)) {
        if (is_own_folder(entry.name)) {
            paths.push_back(entry.name);
        }
    }
    return paths;
}

Path park(const Path& venv) {
    Path parked = venv / parked_name;
    move_contents(venv, parked);
    for (const Path& path : state_of(venv)) {
        merge(path, parked / state_name / path.filename());
    }
    base::rename(venv / VenvConfig::filename, parked / VenvConfig::filename);
    base::sync_directory(parked);
    return parked;
}

std::string free_name(const Path& venv) {
    std::string name = "previous";
    for (int i = 2; base::entry_info(venv / name); ++i) {
        name = fmt::format("previous-{}", i);
    }
    return name;
}

void commit(const Path& venv, const std::string& name) {
    base::rename(venv / parked_name, venv / base::to_path(name));
}

void reopen(const Path& venv, const std::string& name) {
    base::rename(venv / base::to_path(name), venv / parked_name);
}

std::vector<std::string> others_packages(const Path& venv) {
    std::vector<std::string> names;
    if (!base::exists(venv / parked_name / VenvConfig::filename)) {
        return names;
    }
    for (const Path& site : venv_sites(venv)) {
        for (const base::DirectoryEntry& entry : base::list_directory(site)) {
            const auto name = RecordName::of(entry.name).package;
            if (name && !base::read_file_if_present(site / base::to_path(entry.name) / "INSTALLER")
                             .value_or("")
                             .starts_with(installer_name)) {
                names.push_back(name->to_string());
            }
        }
    }
    return names;
}

void revert(const Path& venv) {
    const base::DeferredInterrupts deferred;
    const Path parked = venv / parked_name;
    if (base::exists(parked / VenvConfig::filename)) {
        discard_new_venv(venv, parked);
        base::rename(parked / VenvConfig::filename, venv / VenvConfig::filename);
    }
    // Release 0.2.0 moved it along.
    base::remove_file(parked / state_name / EnvironmentLock::lock_name);
    merge(parked, venv);
}

} // namespace rwheel::env::python_switch
