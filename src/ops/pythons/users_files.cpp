#include "ops/pythons/users_files.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "env/transaction/python_switch.h"
#include "env/transaction/set_aside.h"
#include "env/venv/venv_contents.h"

#include <algorithm>

namespace rwheel::ops {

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
    }
    constexpr std::string_view site = "/site-packages/";
    for (std::string& path : env::users_files(root, std::move(paths), former)) {
        const std::size_t start = path.find(site);
        if (start == std::string::npos) {
            outside_sites_.push_back(std::move(path));
        } else if (const std::string rest = path.substr(start + site.size());
                   !env::is_hook_name(rest) && !rest.starts_with("_virtualenv.")) {
            left_.push_back(std::move(path));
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
        reporter.warning(fmt::format("{} that you or a program added or changed, such as `{}`, stayed with the old "
                                     "packages in {}; take what you need before you delete that",
                                     base::counted(left_.size(), "file"), left_.front(), base::to_text(kept)));
    }
}

} // namespace rwheel::ops
