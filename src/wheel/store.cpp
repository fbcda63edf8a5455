#include "wheel/store.h"

#include "base/directory.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/interrupt.h"
#include "base/system.h"
#include "base/thread_pool.h"
#include "base/url_text.h"
#include "wheel/dist_info.h"
#include "wheel/limits.h"
#include "wheel/manifest.h"
#include "wheel/origin.h"
#include "wheel/unpack.h"

#include <algorithm>
#include <atomic>
#include <future>

namespace rwheel::wheel {
namespace {

/// Systems write dirty pages out within about a minute; this leaves room for a slow disk.
constexpr std::int64_t seconds_to_settle = 600;

void locate(StoredWheel& wheel, const base::Path& entry, std::string_view sha256) {
    wheel.sha256 = sha256;
    wheel.root = entry / "tree";
    wheel.side = entry / "side";
}

template <typename Predicate>
bool all_files(const StoredWheel& wheel, const Predicate& predicate) {
    constexpr std::size_t slice = 1024;
    std::atomic<bool> holds = true;
    base::parallel_for((wheel.files.size() + slice - 1) / slice, [&](std::size_t part) {
        const auto rest = std::span(wheel.files).subspan(part * slice);
        if (holds && !std::ranges::all_of(rest.first(std::min(slice, rest.size())), predicate)) {
            holds = false;
        }
    });
    return holds;
}

bool is_unedited(const StoredWheel& wheel) {
    if (!base::is_directory(wheel.root)) {
        return false;
    }
    const base::Directory root(wheel.root);
    return all_files(wheel, [&](const StoredFile& file) {
        const auto info = root.info(file.path);
        return info && info->kind == base::FileKind::File && info->size == file.size &&
               info->modified_ns == file.modified_ns;
    });
}

bool has_right_content(const StoredWheel& wheel) {
    return all_files(wheel, [&](const StoredFile& expected) {
        base::throw_if_interrupted();
        const auto file = base::File::open_to_read(wheel.root / base::to_path(expected.path));
        std::vector<char> buffer(std::min(expected.size, 256 * kib));
        std::uint32_t crc = 0;
        std::uint64_t offset = 0;
        while (const auto count = file.read_at(offset, buffer)) {
            crc = update_crc(crc, {buffer.data(), count});
            offset += count;
        }
        return crc == expected.crc;
    });
}

bool survived_restarts(const Manifest& manifest, const base::Path& entry) {
    const bool same_boot = manifest.boot_id == base::boot_id();
    if ((same_boot && base::unix_time() - manifest.written_at < seconds_to_settle) || base::exists(entry / "settled")) {
        return true;
    }
    if (!same_boot && !has_right_content(manifest.wheel)) {
        return false;
    }
    base::write_file_atomically(entry / "settled", "");
    return true;
}

} // namespace

std::optional<StoredWheel> Store::find(std::string_view sha256) const {
    const auto entry = cache_.bucket(bucket) / sha256;
    auto manifest = read_manifest(entry);
    if (!manifest) {
        return std::nullopt;
    }
    locate(manifest->wheel, entry, sha256);
    if (!is_unedited(manifest->wheel) || !survived_restarts(*manifest, entry)) {
        return std::nullopt;
    }
    return std::move(manifest->wheel);
}

StoredWheel Store::add_file(const base::Path& wheel) const {
    const auto path = base::absolute_path(wheel);
    const auto filename = base::to_text(path.filename());
    auto origin = Origin::of_local_file(cache_, path);
    try {
        if (auto stored = origin.hashes.empty() ? std::nullopt : find(origin.hashes.front().hex)) {
            check_identity(filename, stored->name, stored->version, agreement_);
            return std::move(*stored);
        }
        FileSource source(path);
        auto digest = std::async(source.size() > 4 * mib ? std::launch::async : std::launch::deferred,
                                 [&] { return base::hash_file(path).hex(); });
        auto staged = stage(source, filename);
        origin.hashes = {{"sha256", digest.get()}};
        origin.save(cache_, base::file_url(path));
        return publish(std::move(staged), origin.hashes.front().hex);
    } catch (const base::Error& error) {
        throw error.within(base::to_text(wheel));
    }
}

StagedWheel Store::stage(ByteSource& source, std::string_view filename) const {
    auto folder = cache_.temp_directory("wheel");
    auto content = unpack_wheel(source, folder.path() / "tree");
    check_identity(filename, content.name, content.version, agreement_);
    write_manifest(folder.path(), content);
    return {std::move(folder), std::move(content)};
}

StoredWheel Store::publish(StagedWheel staged, std::string_view sha256) const {
    const auto entries = cache_.bucket(bucket);
    const auto entry = entries / sha256;
    base::create_directories(entries);
    if (base::exists(entry) || !base::rename_directory_if_vacant(staged.folder.path(), entry)) {
        // Another process may be linking from an entry that is whole, so only a damaged one is replaced, by one of us.
        const auto lock = base::FileLock::acquire(entries / Cache::lock_name);
        if (auto existing = find(sha256)) {
            return std::move(*existing);
        }
        const auto damaged = cache_.temp_directory("damaged");
        base::rename(entry, damaged.path() / "entry");
        if (!base::rename_directory_if_vacant(staged.folder.path(), entry)) {
            if (auto arrived = find(sha256)) {
                return std::move(*arrived);
            }
            throw base::disk_error(fmt::format("cannot replace `{}`", base::to_text(entry)),
                                   "run `rwheel cache prune`");
        }
    }
    locate(staged.content, entry, sha256);
    return std::move(staged.content);
}

} // namespace rwheel::wheel
