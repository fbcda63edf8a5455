#include "env/packages/bytecode.h"

#include "base/error.h"
#include "base/fs/directory.h"
#include "base/fs/temp_directory.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "env/packages/paths.h"
#include "env/transaction/staging.h"
#include "wheel/integrity.h"
#include "wheel/manifest.h"

#include <set>

namespace rwheel::env {
namespace {

using base::Path;

Path kept_folder(const wheel::StoredWheel& wheel, const Environment& environment) {
    return wheel.side / ("bytecode-v2-" + environment.interpreter.cache_tag);
}

/// `folder` is laid out like a store entry. Python trusts a file that is cut short, and then fails on it.
std::optional<std::vector<wheel::StoredFile>> intact_files(const Path& folder) {
    auto manifest = wheel::read_manifest(folder);
    const bool intact = manifest && wheel::are_unedited(folder, manifest->wheel.files);
    return intact ? std::optional(std::move(manifest->wheel.files)) : std::nullopt;
}

void describe_files(const Path& folder) {
    const base::Directory tree(folder / "tree");
    wheel::StoredWheel listing;
    for (std::string& path : base::list_files_below(tree.path())) {
        const base::FileInfo info = tree.info(path).value();
        listing.files.push_back({.path = std::move(path), .size = info.size, .modified_ns = info.modified_ns});
    }
    wheel::write_manifest(folder, listing);
}

/// Another wheel may have the same path, even with the same size and time, and it is by those that Python judges.
bool is_in_place(const wheel::StoredFile& source, const Path& site) {
    return base::is_file(site / base::to_path(source.path)) && wheel::have_right_content(site, {&source, 1});
}

/// The bytecode in the environment that belongs to the wheel's sources, from the site folder.
Payload compiled_files(const wheel::StoredWheel& wheel, const Environment& environment) {
    std::set<std::string_view> folders;
    for (const wheel::StoredFile& file : wheel.files) {
        if (file.path.ends_with(".py")) {
            folders.insert(std::string_view(file.path).substr(0, file.path.rfind('/') + 1));
        }
    }
    const std::string suffix = fmt::format(".{}.pyc", environment.interpreter.cache_tag);
    Payload compiled{.folder = environment.scheme.purelib};
    for (const std::string_view folder : folders) {
        const std::string cache = fmt::format("{}{}/", folder, bytecode_folder);
        for (const base::DirectoryEntry& entry : base::list_directory(compiled.folder / base::to_path(cache))) {
            const wheel::StoredFile* source = wheel.find(std::string(folder) + source_of_bytecode(entry.name));
            if (entry.name.ends_with(suffix) && wheel.find(cache + entry.name) == nullptr && source != nullptr &&
                is_in_place(*source, compiled.folder)) {
                compiled.files.push_back({.path = cache + entry.name, .source = cache + entry.name});
            }
        }
    }
    return compiled;
}

} // namespace

bool bytecode_is_wanted() {
    return base::variable("PYTHONDONTWRITEBYTECODE").value_or("").empty();
}

bool can_place_bytecode(const Environment& environment) {
    return bytecode_is_wanted() && environment.scheme.purelib == environment.scheme.platlib;
}

bool has_kept_bytecode(const wheel::StoredWheel& wheel, const Environment& environment) {
    return base::exists(kept_folder(wheel, environment));
}

Payload kept_bytecode(const wheel::StoredWheel& wheel, const Environment& environment) {
    const Path folder = kept_folder(wheel, environment);
    Payload payload{.owner = wheel.name, .folder = folder / "tree"};
    if (!wheel.side.empty() && can_place_bytecode(environment)) {
        const std::string site = prefix_of(environment, environment.scheme.purelib);
        for (const wheel::StoredFile& file : intact_files(folder).value_or(std::vector<wheel::StoredFile>())) {
            payload.files.push_back({.path = site + file.path, .source = file.path});
        }
    }
    return payload;
}

void keep_bytecode(const wheel::StoredWheel& wheel, const Environment& environment) {
    const Path folder = kept_folder(wheel, environment);
    const bool present = base::exists(folder);
    if (wheel.side.empty() || (present && intact_files(folder))) {
        return;
    }
    const Payload compiled = compiled_files(wheel, environment);
    if (compiled.files.empty()) {
        return;
    }
    // It only saves time, so a full cache is no reason to fail the install.
    base::try_on_disk([&] {
        const base::TempDirectory draft(wheel.side, "draft-");
        const Path entry = draft.path() / "entry";
        stage({compiled}, entry / "tree", LinkMode::Clone);
        describe_files(entry);
        // Another process may have replaced a damaged one meanwhile, and be linking from that.
        const auto lock = base::FileLock::acquire(wheel.side / wheel::Cache::lock_name);
        if (present && !intact_files(folder)) {
            base::rename(folder, draft.path() / "damaged");
        }
        base::rename_directory_if_vacant(entry, folder);
    });
}

void compile_bytecode(const std::vector<wheel::StoredWheel>& wheels, const Environment& environment) {
    std::vector<std::string> lists(base::processor_count());
    std::size_t count = 0;
    for (const wheel::StoredWheel& wheel : wheels) {
        const bool pure = base::exists(environment.scheme.purelib / base::to_path(wheel.dist_info));
        for (const wheel::StoredFile& file : wheel.files) {
            if (file.path.ends_with(".py")) {
                const Path& site = pure ? environment.scheme.purelib : environment.scheme.platlib;
                lists[count++ % lists.size()] += base::to_text(site / base::to_path(file.path)) + '\n';
            }
        }
    }
    base::parallel_for(std::min(count, lists.size()), [&](std::size_t i) {
        base::run({.program = environment.interpreter.executable,
                   .arguments = {"-I", "-S", "-X", "utf8", "-W", "ignore", "-m", "compileall", "-qq", "-i", "-"},
                   .input = lists[i]});
    });
}

} // namespace rwheel::env
