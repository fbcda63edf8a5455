#include "ops/inspect/freeze.h"

#include "base/lists.h"
#include "base/os/process.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "env/transaction/git.h"
#include "spec/requirements_file.h"

namespace rwheel::ops {
namespace {

/// `origin`, or else the first.
std::string remote_of(const base::Path& checkout) {
    const std::string listing = env::try_git(checkout, {"config", "--get-regexp", R"(^remote\..*\.url$)"}).output;
    std::string remote;
    for (const std::string_view line : base::split_lines(listing)) {
        if (const auto entry = base::split_once(line, ' ');
            entry && (remote.empty() || entry->first == "remote.origin.url")) {
            remote = entry->second;
        }
    }
    return remote;
}

/// git also takes a path, and `user@host:path`. Empty if it is none of the three.
std::string as_url(const std::string& remote, const base::Path& checkout) {
    if (base::contains(remote, "://")) {
        return remote;
    }
    if (const base::Path path = base::absolute_path(checkout / base::to_path(remote)); base::exists(path)) {
        return base::file_url(path);
    }
    const auto parts = base::split_once(remote, ':');
    const bool is_ssh = parts && parts->first.size() > 1 && parts->first.find_first_of("/\\") == std::string_view::npos;
    return is_ssh ? fmt::format("ssh://{}/{}", parts->first, parts->second) : "";
}

/// Nothing for an option, a remark or a blank line.
std::optional<spec::UserRequirement> requirement_on(std::string_view line) {
    const auto file = spec::RequirementsFile::read(
        "line", {[&](const std::string& location) { return std::string(location.ends_with("line") ? line : ""); },
                 [](std::string_view) { return std::optional<std::string>(); }});
    return file && !file->requirements.empty() ? std::optional(file->requirements.front()) : std::nullopt;
}

} // namespace

std::string editable_requirement(const ListedPackage& package) {
    const base::Path folder = base::to_path(package.editable_location);
    const auto by_folder = [&](std::string_view remark, std::string_view more = "") {
        return fmt::format("# Editable {} ({}=={})\n{}-e {}", remark, package.name, package.version, more,
                           package.editable_location);
    };
    const base::Outcome head = base::is_directory(folder) && base::find_program("git")
                                   ? env::try_git(folder, {"rev-parse", "--show-toplevel", "HEAD"})
                                   : base::Outcome{.exit_code = 1};
    const auto answers = base::split_lines(head.output);
    if (answers.empty()) {
        return by_folder("install with no version control");
    }
    const base::Path checkout = base::to_path(answers.front());
    const std::string remote = remote_of(checkout);
    const std::string url = remote.empty() || !head.succeeded() ? "" : as_url(remote, checkout);
    if (url.empty()) {
        return remote.empty() ? by_folder("Git install with no remote")
                              : by_folder("Git install with no usable remote", fmt::format("# '{}'\n", remote));
    }
    // A project with a `src` folder may be linked to by that.
    base::Path project = base::real_path(folder);
    while (base::is_within(project.parent_path(), checkout) && project != project.parent_path() &&
           !base::exists(project / "pyproject.toml") && !base::exists(project / "setup.py")) {
        project = project.parent_path();
    }
    const std::string inner = base::to_portable_text(project.lexically_relative(base::real_path(checkout)));
    return fmt::format("-e {}{}@{}#egg={}{}", url.starts_with("git:") ? "" : "git+", url, answers.back(),
                       base::replace_all(package.name, "-", "_"), inner == "." ? "" : "&subdirectory=" + inner);
}

std::vector<std::string> in_order_of(const std::vector<base::Path>& files, std::vector<ListedPackage>& listing,
                                     base::Reporter& reporter) {
    std::vector<std::string> lines;
    std::set<spec::PackageName> seen;
    for (const base::Path& file : files) {
        const std::string text =
            base::replace_all(base::replace_all(base::read_text_file(file), "\r\n", "\n"), "\\\n", "");
        for (const std::string_view line : base::split_lines(text)) {
            const auto requirement = requirement_on(line);
            if (!requirement) {
                base::add_once(lines, std::string(base::trim(line)));
                continue;
            }
            const auto package = std::ranges::find_if(listing, [&](const ListedPackage& it) {
                return requirement->name && requirement->name->is(spec::normalize_name(it.name));
            });
            const bool is_new = requirement->name && seen.insert(*requirement->name).second;
            if (package != listing.end()) {
                lines.push_back(package->requirement);
                listing.erase(package);
            } else if (is_new) {
                reporter.warning(fmt::format("{} lists {}, which is not installed", base::to_text(file.filename()),
                                             *requirement->name));
            }
        }
    }
    lines.emplace_back("## The following requirements were added by pip freeze:");
    return lines;
}

} // namespace rwheel::ops
