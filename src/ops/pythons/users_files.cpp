#include "ops/pythons/users_files.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"
#include "env/transaction/journal.h"
#include "env/transaction/listed_files.h"
#include "env/transaction/python_switch.h"
#include "env/transaction/set_aside.h"
#include "env/venv/venv_contents.h"

#include <algorithm>
#include <set>
#include <span>

namespace rwheel::ops {

namespace {

/// Some wheels carry stale hashes, which pip and uv copy.
std::set<std::string> untouched_since_installed(const env::Environment& environment) {
    std::set<std::string> paths;
    for (const env::Distribution& it :
         env::Installed::scan(environment, env::Installed::Requirements::Skipped).distributions) {
        const auto record =
            it.installer() != env::installer_name ? base::file_info(it.folder / "RECORD") : std::nullopt;
        if (!record) {
            continue;
        }
        for (const wheel::RecordEntry& row :
             env::listed_files(environment.root(), environment.relative(it.folder), environment)) {
            const auto file = base::file_info(environment.root() / base::to_path(row.path));
            if (file && file->size == row.size && file->modified_ns <= record->modified_ns) {
                paths.insert(row.path);
            }
        }
    }
    return paths;
}

/// The name with the version in it is gone with that Python.
void point_at_python(const base::Path& script, const env::Environment& environment) {
    constexpr std::uint64_t largest_script = 1 << 20;
    const base::FileInfo info = base::file_info(script).value();
    const std::string start = "#!" + base::to_text(environment.interpreter.executable);
    const std::string text = info.size <= largest_script ? base::read_file(script) : "";
    const std::size_t end = text.find_first_not_of("0123456789.", start.size());
    if (text.starts_with(start) && end != std::string::npos &&
        !base::exists(base::to_path(std::string_view(text).substr(2, end - 2)))) {
        base::write_file(script, start + text.substr(end), info.mode);
    }
}

} // namespace

UsersFiles::UsersFiles(const env::Environment& former) {
    const base::Path& root = former.root();
    std::vector<std::string> paths;
    for (const std::string& part : env::python_switch::contents(root)) {
        const base::FileKind kind = base::entry_info(root / base::to_path(part))->kind;
        if (kind == base::FileKind::File) {
            paths.push_back(part);
        } else if (kind == base::FileKind::Directory) {
            for (const std::string& name : base::list_files_below(root / base::to_path(part))) {
                paths.push_back(fmt::format("{}/{}", part, name));
            }
        }
    }
    for (const base::Path& script : env::venv_scripts(former)) {
        std::erase(paths, former.relative(script));
        if (env::is_activation_script(base::to_text(script.filename())) &&
            env::python_switch::is_edited_since_made(script, root)) {
            left_.push_back(former.relative(script));
        }
    }
    const std::set<std::string> untouched = untouched_since_installed(former);
    constexpr std::string_view site = "/site-packages/";
    for (std::string& path : env::users_files(root, std::move(paths), former)) {
        const std::size_t start = path.find(site);
        if (start == std::string::npos) {
            outside_sites_.push_back(std::move(path));
        } else if (const std::string rest = path.substr(start + site.size());
                   !env::is_hook_name(rest) && !rest.starts_with("_virtualenv.") && !untouched.contains(path)) {
            left_.push_back(std::move(path));
        }
    }
    // An edit that an upgrade replaced is only there.
    for (const base::DirectoryEntry& entry : base::list_directory(env::work_root(former))) {
        const base::Path replaced = env::work_root(former) / base::to_path(entry.name) / "old";
        for (const std::string& path : env::users_files(replaced, base::list_files_below(replaced), former)) {
            left_.push_back(former.relative(replaced / base::to_path(path)));
        }
    }
}

void UsersFiles::carry(const base::Path& tree, const env::Environment& environment) {
    const std::string scripts = env::prefix_of(environment, environment.scheme.scripts);
    for (const std::string& path : outside_sites_) {
        const base::Path from = tree / base::to_path(path);
        const base::Path to = environment.root() / base::to_path(path);
        const auto taken = base::entry_info(to);
        // An edited data file outranks the package's own, but a package's script is made for its Python.
        if (base::entry_info(from)->kind == base::FileKind::File &&
            (!taken || (taken->kind == base::FileKind::File && !path.starts_with(scripts)))) {
            base::create_directories(to.parent_path());
            base::remove_file(to);
            base::copy_file(from, to);
            point_at_python(to, environment);
        } else if (base::entry_info(from)->kind == base::FileKind::Symlink && !taken) {
            base::create_directories(to.parent_path());
            base::create_symlink(base::link_target(from), to);
        } else {
            left_.push_back(path);
        }
    }
}

void UsersFiles::tell(const base::Path& kept, base::Reporter& reporter) const {
    if (left_.empty()) {
        reporter.note(fmt::format("the old venv is in {}, for `rwheel undo`; delete it when you need that no more",
                                  base::to_text(kept)));
    } else {
        constexpr std::size_t most_shown = 8;
        const std::size_t shown = std::min(left_.size(), most_shown);
        reporter.warning(fmt::format("{} that you or a program added or changed stayed behind in {}; take what you "
                                     "need before you delete that:\n  {}{}",
                                     base::counted(left_.size(), "file"), base::to_text(kept),
                                     base::join(std::span(left_).first(shown), "\n  "),
                                     shown < left_.size() ? "\n  ..." : ""));
    }
}

} // namespace rwheel::ops
