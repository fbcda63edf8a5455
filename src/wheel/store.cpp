#include "wheel/store.h"

#include "base/hash.h"
#include "base/os/system.h"
#include "base/text/url_text.h"
#include "wheel/dist_info.h"
#include "wheel/integrity.h"
#include "wheel/limits.h"
#include "wheel/manifest.h"
#include "wheel/origin.h"
#include "wheel/unpack.h"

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

bool survived_restarts(const Manifest& manifest, const base::Path& entry) {
    const bool same_boot = manifest.boot_id == base::boot_id();
    if ((same_boot && base::unix_time() - manifest.written_at < seconds_to_settle) || base::exists(entry / "settled")) {
        return true;
    }
    if (!same_boot && !have_right_content(manifest.wheel.root, manifest.wheel.files)) {
        return false;
    }
    base::try_on_disk([&] { base::write_file_atomically(entry / "settled", ""); });
    return true;
}

} // namespace

std::optional<StoredWheel> Store::find(std::string_view sha256) const {
    const auto entry = cache_.bucket(Bucket::Wheels) / sha256;
    auto manifest = read_manifest(entry);
    if (!manifest) {
        return std::nullopt;
    }
    locate(manifest->wheel, entry, sha256);
    if (!are_unedited(entry, manifest->wheel.files) || !survived_restarts(*manifest, entry)) {
        return std::nullopt;
    }
    return std::move(manifest->wheel);
}

StoredWheel Store::add_file(const base::Path& wheel, std::string filename) const {
    const auto path = base::absolute_path(wheel);
    if (filename.empty()) {
        filename = base::to_text(path.filename());
    }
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

StagedWheel Store::stage_file(const base::Path& wheel) const {
    try {
        FileSource source(wheel);
        StagedWheel staged = stage(source, base::to_text(wheel.filename()));
        staged.content.sha256 = base::hash_file(wheel).hex();
        staged.content.root = staged.folder.path() / "tree";
        return staged;
    } catch (const base::Error& error) {
        throw error.within(base::to_text(wheel.filename()));
    }
}

StagedWheel Store::stage(ByteSource& source, std::string_view filename) const {
    auto folder = cache_.temp_directory("wheel");
    auto content = unpack_wheel(source, folder.path() / "tree");
    return seal(std::move(folder), std::move(content), filename);
}

std::optional<StagedWheel> Store::stage_copy(ByteSource& source, const UnpackedCopy& copy,
                                             std::string_view filename) const {
    auto folder = cache_.temp_directory("wheel");
    auto content = assemble_wheel(source, copy, folder.path() / "tree");
    return content ? std::optional(seal(std::move(folder), std::move(*content), filename)) : std::nullopt;
}

StagedWheel Store::seal(base::TempDirectory folder, StoredWheel content, std::string_view filename) const {
    check_identity(filename, content.name, content.version, agreement_);
    write_manifest(folder.path(), content);
    return {std::move(folder), std::move(content)};
}

StoredWheel Store::publish(StagedWheel staged, std::string_view sha256) const {
    const auto entries = cache_.bucket(Bucket::Wheels);
    const auto entry = entries / sha256;
    base::create_directories(entries);
    bool renamed = false;
    // Windows refuses this for as long as a virus scanner reads any file in the folder.
    base::try_on_disk(
        [&] { renamed = !base::exists(entry) && base::rename_directory_if_vacant(staged.folder.path(), entry); });
    if (!renamed) {
        // Another process may be linking from an entry that is whole, so only a damaged one is replaced, by one of us.
        const auto lock = base::FileLock::acquire(entries / Cache::lock_name);
        // From here on no other process can rename its folder to that place.
        base::create_directories(entry / "side");
        if (auto existing = find(sha256)) {
            return std::move(*existing);
        }
        const auto damaged = cache_.temp_directory("damaged");
        for (const char* part : {"manifest", "settled", "tree"}) {
            if (base::entry_info(entry / part)) {
                base::move_tree(entry / part, damaged.path() / part);
            }
        }
        base::move_tree(staged.folder.path() / "tree", entry / "tree");
        write_manifest(entry, staged.content);
        // It is only as good as the sources that it was derived from.
        base::try_remove_tree(entry / "side");
    }
    locate(staged.content, entry, sha256);
    return std::move(staged.content);
}

} // namespace rwheel::wheel
