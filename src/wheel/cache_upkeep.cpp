#include "wheel/cache_upkeep.h"

#include "base/interrupt.h"
#include "base/lists.h"
#include "base/text.h"
#include "spec/filename.h"
#include "wheel/manifest.h"
#include "wheel/store.h"

#include <algorithm>
#include <map>

namespace rwheel::wheel {
namespace {

struct Bucket {
    base::Path path;
    std::string kind;
    std::uint64_t version;
};

/// Nothing in a folder that rwheel never used, so that a mistyped --cache-dir costs nothing.
std::vector<Bucket> list_buckets(const base::Path& root) {
    std::vector<Bucket> buckets;
    if (!Cache::is_cache(root)) {
        return buckets;
    }
    Cache::require_known_format(root);
    for (const auto& entry : base::list_directory(root)) {
        const auto mark = entry.name.rfind("-v");
        const auto version =
            mark == std::string::npos ? std::nullopt : base::parse_unsigned(entry.name.substr(mark + 2));
        if (version && entry.kind == base::FileKind::Directory) {
            buckets.push_back({root / base::to_path(entry.name), entry.name.substr(0, mark), *version});
        }
    }
    return buckets;
}

void add_usage(CacheUsage& usage, const base::Path& folder) {
    for (const auto& name : base::list_files_below(folder)) {
        if (const auto info = base::entry_info(folder / base::to_path(name))) {
            ++usage.files;
            usage.bytes += info->size;
        }
    }
}

std::vector<base::Path> folders_in(const base::Path& bucket) {
    std::vector<base::Path> folders;
    for (const auto& entry : base::list_directory(bucket)) {
        if (entry.kind == base::FileKind::Directory) {
            folders.push_back(bucket / base::to_path(entry.name));
        }
    }
    return folders;
}

/// The project that a wheel, a source archive or a build's metadata is of.
std::optional<spec::PackageName> project_of(std::string_view filename) {
    if (!filename.ends_with(Cache::fields_extension)) {
        return spec::project_of_file(filename);
    }
    const auto name = spec::PackageName::parse(filename.substr(0, filename.rfind('.')));
    return name ? std::optional(*name) : std::nullopt;
}

/// Outside the store, what is kept of a project is a folder with such a file: its downloads and its builds.
std::vector<base::Path> entries_of(const base::Path& root, const std::vector<spec::PackageName>& projects) {
    std::vector<base::Path> entries = folders_in(root / Store::bucket);
    std::erase_if(entries, [&](const base::Path& entry) {
        const auto manifest = read_manifest(entry);
        return !manifest ||
               std::ranges::none_of(projects, [&](const auto& name) { return name.is(manifest->wheel.name); });
    });
    for (const Bucket& bucket : list_buckets(root)) {
        for (const base::Path& entry : folders_in(bucket.path)) {
            const auto is_named = [&](const base::DirectoryEntry& file) {
                return file.kind == base::FileKind::File && base::has(projects, project_of(file.name));
            };
            if (std::ranges::any_of(base::list_directory(entry), is_named)) {
                entries.push_back(entry);
            }
        }
    }
    return entries;
}

/// `choose` runs once nobody else uses the cache. Folders first move aside, so that a kill leaves none half removed.
template <typename Choose>
CacheUsage remove_folders(const base::Path& root, base::Reporter& reporter, const Choose& choose) {
    CacheUsage removed;
    if (list_buckets(root).empty()) {
        return removed;
    }
    const auto lock = base::FileLock::acquire(root / Cache::lock_name, base::LockMode::Exclusive, [&] {
        reporter.note("Waiting for other rwheel processes to finish with the cache");
    });
    const auto trash = root / Cache::temp_bucket;
    base::create_directories(trash);
    for (const base::Path& folder : choose()) {
        base::throw_if_interrupted();
        if (folder != trash && base::exists(folder)) {
            base::rename(folder, trash / base::unique_token());
        }
    }
    add_usage(removed, trash);
    base::remove_tree(trash);
    return removed;
}

std::vector<base::Path> damaged_entries(const base::Path& root) {
    if (list_buckets(root).empty()) {
        return {};
    }
    const Cache cache(root);
    auto entries = folders_in(root / Store::bucket);
    std::erase_if(entries, [&](const base::Path& entry) {
        return Store(cache).find(base::to_text(entry.filename())).has_value();
    });
    return entries;
}

} // namespace

CacheUsage cache_size(const base::Path& root) {
    CacheUsage usage;
    for (const auto& bucket : list_buckets(root)) {
        add_usage(usage, bucket.path);
    }
    return usage;
}

CacheUsage clean_cache(const base::Path& root, const std::vector<spec::PackageName>& projects,
                       base::Reporter& reporter) {
    return remove_folders(root, reporter, [&] {
        if (!projects.empty()) {
            return entries_of(root, projects);
        }
        std::vector<base::Path> folders;
        std::ranges::transform(list_buckets(root), std::back_inserter(folders), &Bucket::path);
        return folders;
    });
}

CacheUsage prune_cache(const base::Path& root, base::Reporter& reporter) {
    // This slow part runs beside installs. An entry that one of them repairs meanwhile is only fetched once more.
    auto folders = damaged_entries(root);
    return remove_folders(root, reporter, [&] {
        const auto buckets = list_buckets(root);
        std::map<std::string, std::uint64_t> newest;
        for (const auto& bucket : buckets) {
            newest[bucket.kind] = std::max(newest[bucket.kind], bucket.version);
        }
        for (const auto& bucket : buckets) {
            if (bucket.version < newest[bucket.kind] || bucket.path.filename() == Cache::partial_bucket) {
                folders.push_back(bucket.path);
            }
        }
        return folders;
    });
}

} // namespace rwheel::wheel
