#include "env/verify/write_guard.h"

#include "base/fs/files.h"
#include "base/fs/temp_directory.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "env/state.h"
#include "env/transaction/journal.h"
#include "env/transaction/set_aside.h"

#include <algorithm>
#include <set>

namespace rwheel::env {
namespace {

using Created = std::set<base::Path>;

/// A running program, or the user, may have put more into a folder that a check made.
bool is_all_created(const base::Path& path, const Created& created) {
    const auto info = base::entry_info(path);
    const auto is_too = [&](const base::DirectoryEntry& it) {
        return it.name == bytecode_folder || is_all_created(path / base::to_path(it.name), created);
    };
    return created.contains(path) && (!info || info->kind != base::FileKind::Directory ||
                                      std::ranges::all_of(base::list_directory(path), is_too));
}

void return_borrowed(const base::Path& borrowed) {
    for (const base::DirectoryEntry& entry : base::list_directory(borrowed)) {
        const base::Path place = borrowed / base::to_path(entry.name);
        const base::Path path = base::to_path(base::read_file_if_present(place / "path").value_or(""));
        if (!path.empty() && !base::entry_info(path)) {
            base::create_directories(path.parent_path());
            base::move_tree(place / "content", path);
        }
    }
}

} // namespace

WriteGuard::WriteGuard(const Environment& environment, const base::Path& scratch, base::Reporter* reporter)
    : environment_(environment), reporter_(reporter), root_(base::real_path(environment.root())),
      folder_(root_ / Environment::state_folder_name / fmt::format("check-{}.tmp", base::unique_token())),
      spared_{folder_.parent_path(), base::real_path(scratch)}, stamp_(transaction_stamp()) {
    std::vector folders{environment.scheme.purelib, environment.scheme.platlib};
    // Any other installation shares its scripts' folder with the system.
    if (environment.kind == Environment::Kind::Venv) {
        folders.push_back(environment.scheme.scripts);
    }
    for (const base::Path& folder : folders) {
        if (const base::Path real = base::real_path(folder); base::is_within(real, root_)) {
            base::add_once(packages_, real);
        }
    }
}

WriteGuard::~WriteGuard() {
    base::try_on_disk([&] { restore(); });
}

base::Json WriteGuard::plan() const {
    using base::Json;
    const bool is_venv = environment_.kind == Environment::Kind::Venv;
    return Json::Object{{"root", base::to_text(root_)},
                        {"folder", base::to_text(folder_)},
                        {"spared", Json::array_of(spared_, base::to_text)},
                        {"watched", Json::array_of(is_venv ? std::vector{root_} : packages_, base::to_text)},
                        {"packages", Json::array_of(packages_, base::to_text)}};
}

std::string WriteGuard::transaction_stamp() const {
    const auto time_of = [](const base::Path& file) {
        return base::file_info(file).value_or(base::FileInfo()).modified_ns;
    };
    return fmt::format("{} {}", time_of(environment_.state_folder() / State::file_name),
                       time_of(Journal::file_of(environment_)));
}

bool WriteGuard::remove_new(const base::Path& folder, const Clear& clear) const {
    bool has_changed = false;
    for (const base::DirectoryEntry& entry : base::list_directory(root_ / folder)) {
        const base::Path path = folder / base::to_path(entry.name);
        if (base::contains(entry.name, bytecode_folder) || base::has(spared_, (root_ / path).lexically_normal())) {
            continue;
        }
        if (const auto kept = base::entry_info(folder_ / "kept" / path); !kept || kept->kind != entry.kind) {
            clear(path);
            has_changed = true;
        } else if (entry.kind == base::FileKind::Directory) {
            has_changed = remove_new(path, clear) || has_changed;
        }
    }
    return has_changed;
}

bool WriteGuard::put_back(const base::Path& folder, const Clear& clear) const {
    bool has_changed = false;
    for (const base::DirectoryEntry& entry : base::list_directory(folder_ / "kept" / folder)) {
        const base::Path path = folder / base::to_path(entry.name);
        const base::FileInfo kept = base::entry_info(folder_ / "kept" / path).value_or(base::FileInfo());
        const auto now = base::entry_info(root_ / path);
        const bool is_same_kind = now && now->kind == kept.kind;
        if (is_same_kind && kept.kind == base::FileKind::Directory) {
            has_changed = put_back(path, clear) || has_changed;
        } else if (!is_same_kind || now->size != kept.size || now->permissions != kept.permissions ||
                   (kept.kind == base::FileKind::File && now->modified_ns != kept.modified_ns)) {
            clear(path);
            base::move_tree(folder_ / "kept" / path, root_ / path);
            has_changed = true;
        }
    }
    return has_changed;
}

bool WriteGuard::restore() const {
    if (!base::exists(folder_)) {
        return false;
    }
    const base::DeferredInterrupts deferred;
    return_borrowed(folder_ / "borrowed");
    bool has_changed = false;
    // `doctor` holds no lock, and must not take back another command's install.
    if (transaction_stamp() == stamp_) {
        const std::string lines = base::read_file_if_present(folder_ / "created").value_or("");
        Created created;
        for (const std::string_view line : base::split_lines(lines)) {
            if (const base::Path path = (root_ / base::to_path(line)).lexically_normal();
                !line.empty() && base::is_within(path, root_)) {
                created.insert(path);
            }
        }
        const bool is_whole = base::exists(folder_ / "whole");
        base::Reporter silence;
        SetAside aside(environment_, reporter_ != nullptr ? *reporter_ : silence);
        const Clear clear = [&](const base::Path& path) {
            const std::string name = base::to_portable_text(path);
            if (base::entry_info(root_ / path) && !is_all_created(root_ / path, created) &&
                (is_whole || !users_files(folder_ / "kept", {name}, environment_).empty())) {
                aside.take(root_ / path, name);
            }
            base::remove_tree(root_ / path);
        };
        for (const base::Path& folder : is_whole ? packages_ : std::vector<base::Path>()) {
            has_changed = remove_new(folder.lexically_relative(root_), clear) || has_changed;
        }
        has_changed = put_back({}, clear) || has_changed;
        for (const base::Path& path : created) {
            // A folder goes whole or stays whole.
            if (!created.contains(path.parent_path()) && is_all_created(path, created)) {
                base::remove_tree(path);
                has_changed = true;
            }
        }
    }
    base::remove_tree(folder_);
    base::remove_directory_if_empty(folder_.parent_path());
    return has_changed;
}

} // namespace rwheel::env
