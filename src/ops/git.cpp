#include "ops/git.h"

#include "base/fs/file_lock.h"
#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "env/transaction/git.h"
#include "index/http/mirrors.h"

namespace rwheel::ops {
namespace {

constexpr std::string_view git_lock_name = "rwheel.lock";

using env::git;
using env::git_complaint;
using env::try_git;

bool looks_like_commit(std::string_view revision) {
    return revision.size() >= 4 && revision.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// `arguments`, after options that make git itself follow the mirrors and `--offline`, so that submodules do too.
std::vector<std::string> with_network(const index::Options& network, const std::string& url,
                                      const std::vector<std::string>& arguments) {
    std::vector<std::string> settings;
    // A checkout's origin names a variable where `url` has its value, and relative submodule URLs start from there.
    const std::string folder(base::parent_of(base::without_credentials(url)));
    if (const std::string stored = base::concealed(folder); stored != folder) {
        settings = {"-c", fmt::format("url.{}.insteadOf={}", base::replace_all(folder, "=", "%3D"), stored)};
    }
    for (const index::Mirror& mirror : network.mirrors) {
        settings.insert(settings.end(), {"-c", fmt::format("url.{}.insteadOf={}",
                                                           base::replace_all(mirror.to, "=", "%3D"), mirror.from)});
    }
    if (network.offline) {
        for (const char* protocol : {"http", "https", "ssh", "git"}) {
            settings.insert(settings.end(), {"-c", fmt::format("protocol.{}.allow=never", protocol)});
        }
    }
    settings.insert(settings.end(), arguments.begin(), arguments.end());
    return settings;
}

} // namespace

GitRepository::GitRepository(const Context& context, const spec::DirectUrl& source)
    : context_(context), source_(source),
      copy_(context.cache().bucket(wheel::Bucket::Git) /
            base::sha256(base::without_credentials(source.url)).hex().substr(0, 16)) {}

std::optional<std::string> GitRepository::find_commit(const std::string& name) const {
    const base::Outcome outcome =
        try_git(copy_, {"--git-dir=.", "rev-parse", "--verify", "--quiet", name + "^{commit}"});
    return outcome.succeeded() ? std::optional(std::string(base::trim(outcome.output))) : std::nullopt;
}

bool GitRepository::discard_if_damaged() const {
    if (try_git(copy_, {"--git-dir=.", "fsck", "--no-dangling"}).succeeded()) {
        return false;
    }
    for (const base::DirectoryEntry& entry : base::list_directory(copy_)) {
        if (entry.name != git_lock_name) {
            base::remove_tree(copy_ / base::to_path(entry.name));
        }
    }
    return true;
}

template <typename Action>
auto GitRepository::with_repair(const Action& action) const {
    const auto lock = base::FileLock::acquire(copy_ / git_lock_name);
    try {
        return action(false);
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted || !can_fetch() || !discard_if_damaged()) {
            throw;
        }
        context_.reporter().note(fmt::format("the cache's copy of {} is damaged, and is fetched again", source_));
        return action(true);
    }
}

bool GitRepository::can_fetch() const {
    const index::Options& network = context_.options().network;
    return !network.offline || index::Mirrors(network.mirrors).address_of(source_.url).requested.starts_with("file:");
}

std::string GitRepository::fetch(std::optional<std::int64_t> date) const {
    return with_repair([&](bool /*repairing*/) {
        std::string commit = update(source_.commit.empty() ? source_.revision : source_.commit);
        if (!date || !source_.commit.empty() || looks_like_commit(source_.revision) ||
            find_commit("refs/tags/" + source_.revision)) {
            return commit;
        }
        const base::Outcome then = try_git(copy_, {"--git-dir=.", "rev-list", "--max-count=1", "--first-parent",
                                                   fmt::format("--min-age={}", *date), commit});
        return then.output.empty() ? commit : std::string(base::trim(then.output));
    });
}

std::optional<std::string> GitRepository::read_file(const std::string& commit, const std::string& path) const {
    base::Outcome outcome = try_git(copy_, {"--git-dir=.", "cat-file", "blob", commit + ':' + path});
    return outcome.succeeded() ? std::optional(std::move(outcome.output)) : std::nullopt;
}

void GitRepository::check_out(const std::string& commit, const base::Path& folder) const {
    const bool is_new = base::list_directory(folder).empty();
    with_repair([&](bool repairing) {
        if (repairing) {
            update(commit);
        }
        if (repairing && is_new) {
            base::remove_tree(folder);
        }
        clone(commit, folder);
    });
}

base::Path GitRepository::branch_file() const {
    return copy_ / "rwheel-branches" / base::sha256(source_.revision).hex().substr(0, 16);
}

void GitRepository::note_branch() const {
    const std::string wanted = source_.revision.empty() ? "HEAD" : "refs/heads/" + source_.revision;
    const base::Outcome listing = try_git(copy_, with_network(context_.options().network, source_.url,
                                                              {"ls-remote", "--symref", "--", source_.url, wanted}));
    // "ref: refs/heads/main\tHEAD", or "COMMIT\trefs/heads/dev".
    constexpr std::string_view heads = "refs/heads/";
    const auto words = base::split_words(listing.output);
    const std::string_view ref = words.size() > 1 && words[1].starts_with(heads) ? words[1].substr(heads.size()) : "";
    base::write_file_atomically(branch_file(), ref.starts_with('-') ? "" : ref);
}

std::string GitRepository::branch() const {
    return base::read_file_if_present(branch_file()).value_or("");
}

void GitRepository::put_on_branch(const std::string& commit, const base::Path& folder) const {
    const std::string name = branch();
    const std::string own = "refs/heads/" + name;
    if (name.empty() || (try_git(folder, {"rev-parse", "--verify", "--quiet", own}).succeeded() &&
                         !try_git(folder, {"merge-base", "--is-ancestor", own, commit}).succeeded())) {
        return;
    }
    git(folder, {"update-ref", "refs/remotes/origin/" + name, commit});
    git(folder, {"checkout", "--quiet", "-B", name, commit});
    git(folder, {"config", fmt::format("branch.{}.remote", name), "origin"});
    git(folder, {"config", fmt::format("branch.{}.merge", name), own});
}

std::string GitRepository::update(const std::string& revision) const {
    if (!base::exists(copy_ / "objects")) {
        git(copy_, {"init", "--quiet", "--bare", "."});
    }

    if (const auto known =
            looks_like_commit(revision) && revision.size() >= 40 ? find_commit(revision) : std::nullopt) {
        return *known;
    }
    const std::string memo = "refs/wanted/" + base::sha256(revision).hex().substr(0, 16);
    if (can_fetch()) {
        context_.reporter().activity(fmt::format("Fetching {}", source_));
        fetch_revision(revision, memo);
        if (source_.editable && revision == source_.revision) {
            note_branch();
        }
        // It repeats the URL, which may hold a token.
        base::remove_file(copy_ / "FETCH_HEAD");
    }
    if (const auto commit = find_commit(memo)) {
        // A branch keeps the commit when its name moves on, and lets clones of the copy see it.
        git(copy_, {"--git-dir=.", "update-ref", "refs/heads/kept/" + *commit, *commit});
        return *commit;
    }
    throw base::network_error(fmt::format("{} is not in the cache", source_), "run once without --offline");
}

void GitRepository::fetch_revision(const std::string& revision, const std::string& memo) const {
    // With all history and tags, which is where many projects get their version number from.
    const auto fetch = [&](const std::string& refspec) {
        return try_git(
            copy_, with_network(context_.options().network, source_.url,
                                {"--git-dir=.", "fetch", "--quiet", "--force", "--tags", "--", source_.url, refspec}));
    };

    if (fetch(fmt::format("+{}:{}", revision.empty() ? "HEAD" : revision, memo)).succeeded()) {
        return;
    }
    // A server does not know a shortened commit id by name, and some refuse a whole one.
    if (const base::Outcome everything = fetch("+refs/heads/*:refs/heads/all/*"); !everything.succeeded()) {
        throw base::network_error(fmt::format("cannot fetch {}: {}", source_, git_complaint(everything)),
                                  "check the URL, and that `git clone` of it works here without a prompt");
    }
    const auto commit = looks_like_commit(revision) ? find_commit(revision) : std::nullopt;
    if (!commit) {
        throw base::not_found(fmt::format("{} has no branch, tag or commit `{}`",
                                          base::without_credentials(source_.url), revision.empty() ? "HEAD" : revision),
                              "correct what follows `@` in the URL");
    }
    git(copy_, {"--git-dir=.", "update-ref", memo, *commit});
}

void GitRepository::clone(const std::string& commit, const base::Path& folder) const {
    base::create_directories(folder);
    if (base::exists(folder / ".git")) {
        git(folder, {"fetch", "--quiet", "--tags", "--", base::to_text(copy_), "+refs/heads/*:refs/rwheel/*"});
    } else {
        git(folder, {"clone", "--quiet", "--no-checkout", "--origin", "origin", "--", base::to_text(copy_), "."});
        // Relative submodule URLs start from here.
        git(folder, {"remote", "set-url", "origin", "--", base::concealed(source_.url)});
    }
    git(folder, {"checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit});
    if (base::exists(folder / ".gitmodules")) {
        fetch_submodules(context_, folder, source_.url);
    }
}

void fetch_submodules(const Context& context, const base::Path& folder, const std::string& url,
                      const std::vector<std::string>& paths) {
    const index::Options& network = context.options().network;
    std::vector<std::string> words{"submodule", "update", "--quiet", "--init", "--recursive", "--"};
    words.insert(words.end(), paths.begin(), paths.end());
    const base::Outcome outcome = try_git(folder, with_network(network, url, words));
    if (!outcome.succeeded()) {
        throw base::network_error(
            fmt::format("cannot fetch the submodules of {}: {}",
                        url.empty() ? base::to_text(folder) : base::without_credentials(url), git_complaint(outcome)),
            network.offline ? "submodules are not cached, so leave out --offline"
                            : "check that `git clone --recursive` of it works here without a prompt");
    }
}

} // namespace rwheel::ops
