#include "env/transaction/checkouts.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/os/interrupt.h"
#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "env/transaction/git.h"

#include <algorithm>
#include <set>

namespace rwheel::env {
namespace {

using base::Json;
using base::Path;

std::string git_answer(const Path& folder, std::vector<std::string> arguments) {
    const base::Outcome outcome = try_git(folder, std::move(arguments));
    return outcome.succeeded() ? std::string(base::trim(outcome.output)) : "";
}

/// `arguments` must have `-z`.
std::set<std::string> git_paths(const Path& folder, std::vector<std::string> arguments) {
    const std::string output = git(folder, std::move(arguments));
    const auto paths = base::split(output, '\0');
    return {paths.begin(), paths.end() - 1};
}

Revision head_of(const Path& folder) {
    if (!base::exists(folder / ".git")) {
        return {};
    }
    return {git_answer(folder, {"rev-parse", "--verify", "--quiet", "HEAD"}),
            git_answer(folder, {"symbolic-ref", "--short", "--quiet", "HEAD"})};
}

Json revision_to_json(const Revision& revision) {
    return Json::Object{{"commit", revision.commit}, {"branch", revision.branch}};
}

/// Nothing from the file can become an option of git's.
Revision revision_from(const Json& json) {
    const Revision revision{json["commit"].text(), json["branch"].text()};
    const bool is_sound = std::ranges::all_of(revision.commit, base::is_hex_digit) && !revision.branch.starts_with('-');
    return is_sound ? revision : Revision{};
}

/// At a tag or a commit HEAD is detached, so the commits that a user makes there are on no branch.
void keep_own_commits(const Path& folder, base::Reporter& reporter) {
    const std::string commit = head_of(folder).commit;
    if (commit.empty()) {
        return;
    }
    if (git_answer(folder, {"for-each-ref", "--count=1", "--contains", commit}).empty()) {
        const std::string branch = "local-" + commit.substr(0, 12);
        git(folder, {"branch", "--force", branch, commit});
        reporter.warning(
            fmt::format("your commits in `{}` are kept on the branch `{}`", base::to_text(folder), branch));
    }
    for (const std::string& entry : git_paths(folder, {"ls-files", "-z", "--stage"})) {
        if (constexpr std::string_view submodule_mode = "160000 "; entry.starts_with(submodule_mode)) {
            keep_own_commits(folder / base::to_path(entry.substr(entry.find('\t') + 1)), reporter);
        }
    }
}

void save_compiled_modules(const Path& folder, const Path& copies) {
    for (const std::string& path : git_paths(folder, {"ls-files", "-z", "--others", "--", "*.so", "*.pyd"})) {
        if (!path.starts_with("build/") && base::is_file(folder / base::to_path(path))) {
            base::copy_file_atomically(folder / base::to_path(path), copies / base::to_path(path));
        }
    }
}

std::string content_of(const Path& file) {
    return base::is_file(file) ? base::hash_file(file).hex() : "";
}

/// Importing, and git's own look at the files, change nothing that counts.
std::string listing_of(const Path& folder) {
    base::Hasher hasher;
    for (const std::string& path : base::list_files_below(folder)) {
        if (!parent_of(path).ends_with(bytecode_folder) && path != ".git/index") {
            const base::FileInfo info = base::entry_info(folder / base::to_path(path)).value_or(base::FileInfo());
            hasher.update(fmt::format("{} {} {}\n", path, info.size, info.modified_ns));
        }
    }
    return hasher.finish().hex();
}

std::string place_of(const Checkout& checkout) {
    return fmt::format("src/{}", checkout.package);
}

/// Sets aside the edits that keep git from going to `target`, and finishes what a git that was killed had begun.
void force_checkout(const Checkout& checkout, const std::vector<std::string>& command, const Revision& target,
                    SetAside& aside) {
    const Path& folder = checkout.folder;
    base::remove_file(folder / ".git" / "index.lock");
    git(folder, {"reset", "--quiet"});
    std::set<std::string> moved =
        git_paths(folder, {"diff", "-z", "--name-only", "--no-renames", "HEAD", target.commit});
    moved.merge(
        git_paths(folder, {"diff", "-z", "--name-only", "--no-renames", checkout.from.commit, checkout.to.commit}));
    for (const std::string& path : git_paths(folder, {"ls-files", "-z", "--modified", "--others"})) {
        if (const Path file = folder / base::to_path(path); moved.contains(path) && base::is_file(file)) {
            aside.take(file, place_of(checkout) + '/' + path);
        }
    }
    git(folder, command);
    std::string missing;
    for (const std::string& path : git_paths(folder, {"ls-files", "-z", "--deleted"})) {
        missing += moved.contains(path) ? path + '\0' : "";
    }
    git(folder, {"checkout-index", "-z", "--stdin"}, missing);
}

} // namespace

Checkouts::Checkouts(const Environment& environment, const Path& work_folder, base::Reporter& reporter)
    : environment_(environment), folder_(work_folder / "checkouts"), reporter_(reporter) {}

Path Checkouts::notes_on(const Checkout& checkout) const {
    return folder_ / checkout.package.to_string();
}

std::vector<Checkout> Checkouts::list() const {
    std::vector<Checkout> checkouts;
    for (const base::DirectoryEntry& entry : base::list_directory(folder_)) {
        const Json move = base::read_json_or_null(folder_ / base::to_path(entry.name) / "move.json");
        if (const auto package = spec::PackageName::parse(entry.name); package && !move["folder"].text().empty()) {
            checkouts.push_back({*package, environment_.root() / base::to_path(move["folder"].text()),
                                 revision_from(move["from"]), revision_from(move["to"])});
        }
    }
    return checkouts;
}

void Checkouts::track(Checkout checkout, const std::function<void()>& move) const {
    const Path& folder = checkout.folder;
    const Path notes = notes_on(checkout);
    checkout.from = head_of(folder);
    const bool is_new = checkout.from.commit.empty();
    if (is_new && !base::list_directory(folder).empty()) {
        throw base::bad_input(fmt::format("`{}` is in the way of the checkout of {}, and is no git checkout itself",
                                          base::to_text(folder), checkout.package),
                              "move that folder away");
    }
    if (!is_new) {
        save_compiled_modules(folder, notes / "from");
    }
    if (checkout.from.commit != checkout.to.commit) {
        keep_own_commits(folder, reporter_);
    }
    const bool is_inside = base::is_within(folder, environment_.root());
    const Json json = Json::Object{{"folder", is_inside ? environment_.relative(folder) : base::to_text(folder)},
                                   {"from", revision_to_json(checkout.from)},
                                   {"to", revision_to_json(checkout.to)}};
    base::write_file_atomically(notes / "move.json", json.dump(), base::Durability::Synced);

    const auto note_result = [&] {
        const base::DeferredInterrupts deferred;
        is_new ? base::write_file(notes / "listing", listing_of(folder)) : save_compiled_modules(folder, notes / "to");
    };
    try {
        move();
    } catch (const base::Error&) {
        base::try_on_disk(note_result);
        throw;
    }
    note_result();
}

void Checkouts::forward(const Checkout& checkout, SetAside& aside) const {
    switch_to(checkout, true, aside);
}

void Checkouts::backward(const Checkout& checkout, SetAside& aside) const {
    switch_to(checkout, false, aside);
}

void Checkouts::switch_to(const Checkout& checkout, bool is_forward, SetAside& aside) const {
    const Path& folder = checkout.folder;
    // Nothing that was installed before points to a new one.
    if (checkout.from.commit.empty() || !base::exists(folder / ".git")) {
        return;
    }
    const Revision& target = is_forward ? checkout.to : checkout.from;
    const Revision head = head_of(folder);
    const bool was_cut_short = base::exists(folder / ".git" / "index.lock");
    if (head.commit != target.commit || head.branch != target.branch || was_cut_short) {
        keep_own_commits(folder, reporter_);
        // The branch follows only between the two ends of this move, so no commit of the user's loses it.
        const std::string tip =
            target.branch.empty() ? "" : git_answer(folder, {"rev-parse", "refs/heads/" + target.branch});
        const std::string other_end = is_forward ? checkout.from.commit : checkout.to.commit;
        const bool has_moved =
            tip == other_end && checkout.from.branch == checkout.to.branch &&
            try_git(folder, {"merge-base", "--is-ancestor", checkout.from.commit, checkout.to.commit}).succeeded();
        const std::string place = tip == target.commit || has_moved ? "-B" + target.branch : "--detach";
        const std::vector<std::string> command{"checkout", "--quiet",     "--no-overwrite-ignore",
                                               place,      target.commit, "--"};
        if (was_cut_short || !try_git(folder, command).succeeded()) {
            force_checkout(checkout, command, target, aside);
        }
    }
    if (checkout.from.commit != checkout.to.commit && base::exists(folder / ".gitmodules")) {
        git(folder, {"submodule", "update", "--quiet", "--no-fetch", "--recursive"});
    }

    const Path wanted = notes_on(checkout) / (is_forward ? "to" : "from");
    const Path other = notes_on(checkout) / (is_forward ? "from" : "to");
    for (const std::string& name : base::list_files_below(wanted)) {
        const Path path = base::to_path(name);
        if (const std::string present = content_of(folder / path); present != content_of(wanted / path)) {
            if (!present.empty() && present != content_of(other / path)) {
                aside.take(folder / path, place_of(checkout) + '/' + name);
            }
            base::copy_file_atomically(wanted / path, folder / path);
        }
    }
}

void Checkouts::remove_if_new(const Checkout& checkout, SetAside& aside) const {
    if (!checkout.from.commit.empty() || !base::exists(checkout.folder)) {
        return;
    }
    const auto listing = base::read_file_if_present(notes_on(checkout) / "listing");
    if (!listing) {
        // It may be half a clone, which would stop the next install.
        aside.take(checkout.folder, place_of(checkout));
    } else if (*listing == listing_of(checkout.folder)) {
        base::remove_tree(checkout.folder);
    } else {
        reporter_.note(fmt::format("`{}` stays, as it has been worked in", base::to_text(checkout.folder)));
    }
    base::remove_directory_if_empty(checkout.folder.parent_path());
}

} // namespace rwheel::env
