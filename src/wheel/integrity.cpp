#include "wheel/integrity.h"

#include "base/fs/directory.h"
#include "base/os/interrupt.h"
#include "base/os/thread_pool.h"
#include "wheel/inflate.h"
#include "wheel/limits.h"

#include <algorithm>
#include <atomic>

namespace rwheel::wheel {
namespace {

using StoredFiles = std::span<const StoredFile>;

bool all_slices(StoredFiles files, const std::function<bool(StoredFiles)>& holds_for) {
    constexpr std::size_t slice = 512;
    std::atomic<bool> holds = true;
    base::parallel_for((files.size() + slice - 1) / slice, [&](std::size_t part) {
        const auto rest = files.subspan(part * slice);
        if (holds && !holds_for(rest.first(std::min(slice, rest.size())))) {
            holds = false;
        }
    });
    return holds;
}

/// The deepest folder that holds all of these, which are sorted.
std::string common_folder(StoredFiles files) {
    const std::string& first = files.front().path;
    return std::string(base::parent_of({first.begin(), std::ranges::mismatch(first, files.back().path).in1}));
}

bool has_right_content(const base::Path& root, const StoredFile& expected) {
    base::throw_if_interrupted();
    const auto file = base::File::open_to_read(root / base::to_path(expected.path));
    std::vector<char> buffer(std::min(expected.size, 256 * kib));
    std::uint32_t crc = 0;
    std::uint64_t offset = 0;
    while (const auto count = file.read_at(offset, buffer)) {
        crc = update_crc(crc, {buffer.data(), count});
        offset += count;
    }
    return crc == expected.crc;
}

} // namespace

bool are_unedited(const base::Path& entry, StoredFiles files) {
    const base::Path root = entry / "tree";
    const base::FileInfo plain = base::file_info(entry / "manifest").value_or(base::FileInfo());
    const std::uint32_t executable = plain.permissions | (base::file_info(root).value_or(plain).permissions & 0111);
    return all_slices(files, [&](StoredFiles slice) {
        // Walking a path costs more than the rest of the call, so the shared part is walked once.
        const std::string shared = common_folder(slice);
        const base::Path path = root / base::to_path(shared);
        if (!base::is_directory(path)) {
            return false;
        }
        const base::Directory folder(path);
        std::string name;
        return std::ranges::all_of(slice, [&](const StoredFile& file) {
            const auto info = folder.info(name.assign(file.path, shared.empty() ? 0 : shared.size() + 1));
            return info && info->kind == base::FileKind::File && info->size == file.size &&
                   info->modified_ns == file.modified_ns && info->owner == plain.owner &&
                   info->permissions == (file.mode == base::FileMode::Executable ? executable : plain.permissions);
        });
    });
}

bool have_right_content(const base::Path& root, StoredFiles files) {
    return all_slices(files, [&](StoredFiles slice) {
        return std::ranges::all_of(slice, [&](const StoredFile& file) { return has_right_content(root, file); });
    });
}

} // namespace rwheel::wheel
