#include "env/staging.h"

#include "base/directory.h"
#include "base/interrupt.h"
#include "base/thread_pool.h"
#include "env/paths.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <span>

namespace rwheel::env {
namespace {

using base::Directory;

/// Enough files to be worth a task, and few enough to share one large wheel among threads.
constexpr std::size_t batch_size = 256;

struct FileBatch {
    const Payload* payload;
    std::span<const PlacedFile> files;
};

/// Sorted, so that each comes after its parent.
std::set<std::string_view> folders_of(const std::vector<Payload>& payloads) {
    std::set<std::string_view> folders;
    for (const Payload& payload : payloads) {
        for (const PlacedFile& file : payload.files) {
            std::string_view folder = parent_of(file.path);
            while (!folder.empty() && folders.insert(folder).second) {
                folder = parent_of(folder);
            }
        }
    }
    return folders;
}

std::uint64_t bytes_needed(const std::vector<Payload>& payloads, const base::Path& folder, LinkMode mode) {
    const std::uint64_t device = base::file_info(folder)->device;
    std::uint64_t bytes = 0;
    for (const Payload& payload : payloads) {
        const auto source = base::file_info(payload.folder);
        const bool linked = mode != LinkMode::Copy && source && source->device == device;
        for (const PlacedFile& file : payload.files) {
            bytes += linked && !file.source.empty() ? 0 : file.size;
        }
    }
    return bytes;
}

std::vector<FileBatch> file_batches(const std::vector<Payload>& payloads) {
    std::vector<FileBatch> batches;
    for (const Payload& payload : payloads) {
        for (std::span<const PlacedFile> rest = payload.files; !rest.empty();
             rest = rest.subspan(batches.back().files.size())) {
            batches.push_back({&payload, rest.first(std::min(rest.size(), batch_size))});
        }
    }
    return batches;
}

void link(const Directory& from, const PlacedFile& file, const Directory& to, std::atomic<LinkMode>& mode) {
    if (mode == LinkMode::Clone) {
        if (from.clone(file.source, to, file.path)) {
            return;
        }
        mode = LinkMode::HardLink;
    }
    // Tried for every file, since one may have run out of links where the next has not.
    if (mode == LinkMode::Copy || !from.hard_link(file.source, to, file.path)) {
        base::copy_file(from.path() / base::to_path(file.source), to.path() / base::to_path(file.path));
    }
}

} // namespace

void stage(const std::vector<Payload>& payloads, const base::Path& folder, LinkMode mode) {
    constexpr std::uint64_t block_size = 4096;
    base::create_directories(folder);
    const std::set<std::string_view> folders = folders_of(payloads);
    base::require_space(folder, bytes_needed(payloads, folder, mode) + (folders.size() * block_size), "installing");

    const Directory destination(folder);
    for (const std::string_view name : folders) {
        destination.create_directory(std::string(name));
    }
    const std::vector<FileBatch> batches = file_batches(payloads);
    std::atomic<LinkMode> working_mode = mode;
    base::parallel_for(batches.size(), [&](std::size_t i) {
        base::throw_if_interrupted();
        std::optional<Directory> source;
        for (const PlacedFile& file : batches[i].files) {
            if (file.source.empty()) {
                destination.create_file(file.path, file.mode).write_at(0, file.content);
            } else {
                link(source ? *source : source.emplace(batches[i].payload->folder), file, destination, working_mode);
            }
        }
    });
}

} // namespace rwheel::env
