#include "env/staging.h"

#include "base/directory.h"
#include "base/interrupt.h"
#include "base/system.h"
#include "base/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <map>

namespace rwheel::env {
namespace {

using base::Directory;

/// Files of one payload that come from one folder and go to one folder, so that neither path is walked for each.
struct FileBatch {
    const Payload* payload;
    std::string_view from;
    std::string_view to;
    std::vector<const PlacedFile*> files;
};

bool is_linked(const Payload& payload, std::uint64_t device, LinkMode mode) {
    const auto source = base::file_info(payload.folder);
    return mode != LinkMode::Copy && source && source->device == device;
}

void add_batches(const Payload& payload, std::size_t most_files, std::vector<FileBatch>& batches) {
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> open;
    auto last = open.end();
    for (const PlacedFile& file : payload.files) {
        const std::pair folders{base::parent_of(file.source), base::parent_of(file.path)};
        if (last == open.end() || last->first != folders) {
            last = open.try_emplace(folders, batches.size()).first;
        }
        if (last->second == batches.size() || batches[last->second].files.size() == most_files) {
            last->second = batches.size();
            batches.push_back({&payload, folders.first, folders.second});
        }
        batches[last->second].files.push_back(&file);
    }
}

std::string name_in_folder(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

void link(const Directory& from, const std::string& source, const Directory& to, const std::string& name,
          std::atomic<LinkMode>& mode) {
    if (mode == LinkMode::Clone) {
        if (from.clone(source, to, name)) {
            return;
        }
        mode = LinkMode::HardLink;
    }
    // Tried for every file, since one may have run out of links where the next has not.
    if (mode == LinkMode::Copy || !from.hard_link(source, to, name)) {
        base::copy_file(from.path() / base::to_path(source), to.path() / base::to_path(name));
    }
}

void place(const FileBatch& batch, const Directory& root, std::atomic<LinkMode>& mode) {
    const std::string folder(batch.to);
    root.create_directory(folder);
    const Directory to(root, folder);
    std::optional<Directory> from;
    for (const PlacedFile* file : batch.files) {
        base::throw_if_interrupted();
        if (file->source.empty()) {
            to.create_file(name_in_folder(file->path), file->mode).write_at(0, file->content);
            continue;
        }
        if (!from) {
            from.emplace(batch.payload->folder / base::to_path(batch.from));
        }
        link(*from, name_in_folder(file->source), to, name_in_folder(file->path), mode);
    }
}

} // namespace

void stage(const std::vector<Payload>& payloads, const base::Path& folder, LinkMode mode) {
    constexpr std::uint64_t block_size = 4096;
    constexpr std::size_t slow_batch = 64;
    base::create_directories(folder);
    const std::uint64_t device = base::file_info(folder)->device;
    std::vector<FileBatch> batches;
    std::uint64_t bytes = 0;
    for (const Payload& payload : payloads) {
        const bool linked = is_linked(payload, device, mode);
        // Linux locks a folder for the whole of a link, so a second thread in it would only spin.
        const bool one_at_a_time = linked && base::host_system() == base::OperatingSystem::Linux;
        add_batches(payload, one_at_a_time ? SIZE_MAX : slow_batch, batches);
        for (const PlacedFile& file : payload.files) {
            bytes += linked && !file.source.empty() ? 0 : file.size;
        }
    }
    base::require_space(folder, bytes + (batches.size() * block_size), "installing");

    // Over half of torch's files are in one folder, which must not be left for last.
    std::ranges::stable_partition(batches, [](const FileBatch& batch) { return batch.files.size() > 8 * slow_batch; });
    const Directory root(folder);
    std::atomic<LinkMode> working_mode = mode;
    base::parallel_for(batches.size(), [&](std::size_t i) { place(batches[i], root, working_mode); });
}

} // namespace rwheel::env
