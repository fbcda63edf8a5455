#include "wheel/extract.h"

#include "base/fs/directory.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "wheel/limits.h"
#include "wheel/member_rules.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

namespace rwheel::wheel {
namespace {

/// Creating a file costs about as much as inflating this many bytes.
constexpr std::uint64_t cost_of_a_file = 32 * kib;
constexpr std::uint64_t batch_cost = 4 * mib;
constexpr unsigned max_threads = 6;
/// Each thread holds a copy of the central directory, at 300 bytes an entry.
constexpr std::size_t max_entries_held = 150'000;

/// Neighbours in the archive, which share folders and arrive together.
struct Batch {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// Both kinds of batch go in the archive's order, which is the order of arrival. One thread starts on the large members
/// at once, since each is one serial stream and would otherwise be left running alone at the end.
class Schedule {
public:
    explicit Schedule(const std::vector<ZipMember>& files) {
        std::uint64_t cost = batch_cost;
        for (std::size_t index = 0; index < files.size(); ++index) {
            if (files[index].size >= 2 * batch_cost) {
                large_.push_back({index, index + 1});
                cost = batch_cost;
                continue;
            }
            if (cost >= batch_cost) {
                small_.push_back({index, index});
                cost = 0;
            }
            small_.back().end = index + 1;
            cost += cost_of_a_file + files[index].size;
        }
    }

    [[nodiscard]] unsigned useful_threads() const {
        const auto worth = large_.size() + small_.size() / 2;
        return static_cast<unsigned>(std::clamp<std::size_t>(worth, 1, std::min(max_threads, base::processor_count())));
    }

    std::optional<Batch> take(bool prefer_large) {
        const std::scoped_lock guard(mutex_);
        auto& queue = (prefer_large && !large_.empty()) || small_.empty() ? large_ : small_;
        if (queue.empty()) {
            return std::nullopt;
        }
        const auto batch = queue.front();
        queue.pop_front();
        return batch;
    }

    void abandon() {
        const std::scoped_lock guard(mutex_);
        large_.clear();
        small_.clear();
    }

private:
    std::mutex mutex_;
    std::deque<Batch> large_;
    std::deque<Batch> small_;
};

void admit(std::vector<ZipMember>& members, MemberRules& rules) {
    for (auto& member : members) {
        member.name = safe_member_path(member.name);
        if (member.kind == base::FileKind::Symlink) {
            throw unsafe_archive(fmt::format("`{}` is a symbolic link, which a wheel may not hold", member.name));
        }
        if (member.kind == base::FileKind::File) {
            rules.admit_file(member.name, member.size);
        }
    }
    std::erase_if(members, [](const ZipMember& member) { return member.kind != base::FileKind::File; });
}

} // namespace

base::Directory prepare_folders(std::vector<ZipMember>& members, std::uint64_t archive_size, const base::Path& root) {
    MemberRules rules(archive_size);
    admit(members, rules);
    base::require_space(root, rules.unpacked_size(), "unpacking it");
    base::create_directories(root);
    base::Directory directory(root);
    for (const auto& folder : rules.folders()) {
        directory.create_directory(folder);
    }
    return directory;
}

StoredFile write_member(ZipReader& reader, ZipMember& member, const base::Directory& root) {
    const auto file = root.create_file(member.name, member.mode);
    std::uint64_t written = 0;
    reader.extract(member, [&](std::string_view bytes) {
        file.write_at(written, bytes);
        written += bytes.size();
    });
    return {.path = std::move(member.name),
            .size = written,
            .modified_ns = file.info().modified_ns,
            .mode = member.mode,
            .crc = member.crc};
}

std::vector<StoredFile> extract_all(ByteSource& source, std::unique_ptr<ZipReader> reader,
                                    std::vector<ZipMember> members, const base::Path& root) {
    const auto directory = prepare_folders(members, source.size(), root);
    std::vector<StoredFile> files(members.size());
    Schedule schedule(members);
    const auto threads = static_cast<unsigned>(
        std::clamp<std::size_t>(max_entries_held / (members.size() + 1), 1, schedule.useful_threads()));
    std::atomic_flag checked;

    const auto work = [&](std::size_t worker) {
        std::unique_ptr<ZipReader> own_reader = worker == 0 ? std::move(reader) : nullptr;
        while (const auto batch = schedule.take(worker == 0)) {
            if (!own_reader) {
                own_reader = std::make_unique<ZipReader>(source);
            }
            for (auto index = batch->begin; index < batch->end; ++index) {
                files[index] = write_member(*own_reader, members[index], directory);
            }
        }
        own_reader.reset();
        // The first to finish does this, while others still work.
        if (threads > 1 && !checked.test_and_set()) {
            ZipReader::check_consistency(source);
        }
    };
    const auto work_or_stop_all = [&](std::size_t worker) {
        try {
            work(worker);
        } catch (...) {
            checked.test_and_set();
            schedule.abandon();
            throw;
        }
    };
    base::parallel_for(threads, work_or_stop_all, threads);
    members = std::vector<ZipMember>();
    if (!checked.test_and_set()) {
        ZipReader::check_consistency(source);
    }

    std::ranges::sort(files, {}, &StoredFile::path);
    return files;
}

} // namespace rwheel::wheel
