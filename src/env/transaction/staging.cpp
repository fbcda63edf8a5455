#include "env/transaction/staging.h"

#include "base/error.h"
#include "base/fs/directory.h"
#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"

#include <algorithm>
#include <map>

namespace rwheel::env {
namespace {

using base::Directory;

constexpr std::size_t slow_batch = 64;
constexpr std::uint64_t large_file = 16 << 20;

enum class Method {
    Clone,
    Link,
    /// A copy if the file turns out to have another link.
    SoleLink,
    Copy,
    /// A copy, though a link could be made.
    Unshare,
};

/// Files of one payload that come from one folder and go to one folder, so that neither path is walked for each.
struct FileBatch {
    const Payload* payload;
    Method method;
    std::string_view from;
    std::string_view to;
    std::vector<const PlacedFile*> files;
};

bool copies(Method method) {
    return method == Method::Copy || method == Method::Unshare;
}

/// Decides by each payload's largest file.
class MethodChooser {
public:
    MethodChooser(const Directory& root, LinkMode mode)
        : root_(root), device_(base::file_info(root.path())->device), mode_(mode) {}

    Method method_for(const Payload& payload) {
        const auto largest = std::ranges::max_element(
            payload.files, {}, [](const PlacedFile& file) { return std::pair(!file.source.empty(), file.size); });
        if (mode_ == LinkMode::Copy || largest == payload.files.end() || largest->source.empty()) {
            return Method::Copy;
        }
        const auto info = base::entry_info(payload.folder / base::to_path(largest->source));
        if (!info || info->device != device_) {
            return Method::Copy;
        }
        if (mode_ == LinkMode::HardLink || payload.is_environments_own ||
            (mode_ == LinkMode::Borrow && largest->size > large_file)) {
            return Method::Link;
        }
        if (!can_clone_) {
            constexpr const char* probe = ".clone-probe";
            can_clone_ = Directory(payload.folder).clone(largest->source, root_, probe);
            base::remove_file(root_.path() / probe);
        }
        return *can_clone_ ? Method::Clone : info->link_count > 1 ? Method::Unshare : Method::SoleLink;
    }

private:
    const Directory& root_;
    std::uint64_t device_;
    LinkMode mode_;
    std::optional<bool> can_clone_;
};

void add_batches(const Payload& payload, Method method, std::vector<FileBatch>& batches) {
    // Linux locks a folder for the whole of a link, so a second thread in it would only spin.
    const bool one_at_a_time = !copies(method) && base::host_system() == base::OperatingSystem::Linux;
    const std::size_t most_files = one_at_a_time ? SIZE_MAX : slow_batch;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> open;
    auto last = open.end();
    for (const PlacedFile& file : payload.files) {
        const std::pair folders{base::parent_of(file.source), base::parent_of(file.path)};
        if (last == open.end() || last->first != folders) {
            last = open.try_emplace(folders, batches.size()).first;
        }
        if (last->second == batches.size() || batches[last->second].files.size() == most_files) {
            last->second = batches.size();
            batches.push_back({&payload, method, folders.first, folders.second});
        }
        batches[last->second].files.push_back(&file);
    }
}

std::string name_in_folder(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

void link(const Directory& from, const std::string& source, const Directory& to, const std::string& name,
          Method method) {
    if (method == Method::Clone && from.clone(source, to, name)) {
        return;
    }
    // Tried for every file, since one may have run out of links where the next has not.
    if (!copies(method) && from.hard_link(source, to, name)) {
        // Counted afterwards, as another process may be linking it at this moment.
        if (method == Method::Link || to.info(name).value().link_count <= 2) {
            return;
        }
        base::remove_file(to.path() / base::to_path(name));
    }
    base::copy_file(from.path() / base::to_path(source), to.path() / base::to_path(name));
}

void place(const FileBatch& batch, const Directory& root) {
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
        link(*from, name_in_folder(file->source), to, name_in_folder(file->path), batch.method);
    }
}

} // namespace

std::uint64_t stage(const std::vector<Payload>& payloads, const base::Path& folder, LinkMode mode) {
    constexpr std::uint64_t block_size = 4096;
    base::create_directories(folder);
    const Directory root(folder);
    MethodChooser chooser(root, mode);
    std::vector<FileBatch> batches;
    std::uint64_t bytes = 0;
    std::uint64_t unshared = 0;
    for (const Payload& payload : payloads) {
        const Method method = chooser.method_for(payload);
        add_batches(payload, method, batches);
        for (const PlacedFile& file : payload.files) {
            bytes += copies(method) || file.source.empty() ? file.size : 0;
            unshared += method == Method::Unshare ? file.size : 0;
        }
    }
    try {
        base::require_space(folder, bytes + (batches.size() * block_size), "installing");
    } catch (const base::Error& error) {
        const std::string sharing = fmt::format("\n`--link-mode hardlink` would share {} with another environment",
                                                base::format_bytes(unshared));
        throw error.with_hint(error.hint() + (unshared > 0 ? sharing : ""));
    }

    // Over half of torch's files are in one folder, and of its bytes in one file. Neither must be left for last.
    std::ranges::stable_partition(batches, [](const FileBatch& batch) {
        const auto is_large = [](const PlacedFile* file) { return file->size > large_file; };
        return batch.files.size() > 8 * slow_batch ||
               (copies(batch.method) && std::ranges::any_of(batch.files, is_large));
    });
    base::parallel_for(batches.size(), [&](std::size_t i) { place(batches[i], root); });
    return unshared;
}

} // namespace rwheel::env
