#include "wheel/assemble.h"

#include "base/os/interrupt.h"
#include "base/os/thread_pool.h"
#include "base/text/text.h"
#include "wheel/extract.h"
#include "wheel/limits.h"
#include "wheel/record.h"

#include <algorithm>
#include <atomic>
#include <unordered_map>

namespace rwheel::wheel {
namespace {

/// Each takes a request of its own.
constexpr std::size_t most_members_fetched = 32;
constexpr std::uint64_t room_for_local_header = 2 * kib;

/// Installers spread a wheel's `.data` folder over the environment.
base::Path place_in(const UnpackedCopy& copy, const std::string& name) {
    const auto top = base::split_once(name, '/');
    const auto data = top && top->first.ends_with(".data") ? base::split_once(top->second, '/') : std::nullopt;
    if (!data || copy.root.empty()) {
        return copy.site / base::to_path(name);
    }
    const base::Path folder = data->first == "data"      ? copy.root
                              : data->first == "scripts" ? copy.root / "bin"
                                                         : copy.site;
    return folder / base::to_path(data->second);
}

class Assembler {
public:
    Assembler(std::uint64_t archive_size, std::unordered_map<std::string, std::string> hashes, const UnpackedCopy& copy,
              const base::Directory& root)
        : hashes_(std::move(hashes)), copy_(copy), root_(root), most_bytes_(std::max(mib, archive_size / 16)) {}

    /// By a look that reads no file.
    [[nodiscard]] bool may_be_there(const ZipMember& member) const {
        std::optional<base::FileInfo> info;
        base::try_on_disk([&] { info = base::file_info(place_in(copy_, member.name)); });
        return hashes_.contains(member.name) && info && info->kind == base::FileKind::File && info->size == member.size;
    }

    /// What is hashed is what is stored, so the copy may change meanwhile.
    std::optional<StoredFile> take(const ZipMember& member) {
        const base::Path from = place_in(copy_, member.name);
        std::optional<base::File> input;
        if (base::try_on_disk([&] { input = base::File::open_to_read(from); })) {
            return std::nullopt;
        }
        const bool is_cloned = can_clone_ && input->info().mode == member.mode && clone(from, member.name);
        const base::Path to = root_.path() / base::to_path(member.name);
        std::optional<base::File> output =
            is_cloned ? base::File::open_to_read(to) : root_.create_file(member.name, member.mode);
        base::Hasher hasher;
        std::uint32_t crc = 0;
        std::uint64_t size = 0;
        std::string buffer(std::min(member.size + 1, 256 * kib), '\0');
        for (std::size_t count = buffer.size(); count == buffer.size() && size <= member.size; size += count) {
            base::throw_if_interrupted();
            count = (is_cloned ? *output : *input).read_at(size, buffer);
            const std::string_view bytes(buffer.data(), count);
            hasher.update(bytes);
            crc = update_crc(crc, bytes);
            if (!is_cloned) {
                output->write_at(size, bytes);
            }
        }
        const std::string& hash = hashes_.at(member.name);
        const base::Digest digest = hasher.finish();
        if (size == member.size && crc == member.crc &&
            (hash.starts_with(record_hash(digest)) || hash == "sha256=" + digest.hex())) {
            return StoredFile{
                member.name, RecordHash(record_hash(digest)), size, output->info().modified_ns, member.mode, crc};
        }
        output.reset();
        base::remove_file(to);
        return std::nullopt;
    }

    void count_as_fetched(const ZipMember& member) {
        ++fetched_;
        fetched_bytes_ += member.compressed_size;
    }
    [[nodiscard]] bool is_worthwhile() const {
        return fetched_ <= most_members_fetched && fetched_bytes_ <= most_bytes_;
    }

private:
    bool clone(const base::Path& from, const std::string& name) {
        const bool is_done = base::Directory(from.parent_path()).clone(base::to_text(from.filename()), root_, name);
        can_clone_ = is_done;
        return is_done;
    }

    std::unordered_map<std::string, std::string> hashes_;
    const UnpackedCopy& copy_;
    const base::Directory& root_;
    std::uint64_t most_bytes_;
    std::atomic<bool> can_clone_ = true;
    std::atomic<std::size_t> fetched_ = 0;
    std::atomic<std::uint64_t> fetched_bytes_ = 0;
};

std::unordered_map<std::string, std::string> hashes_in(ByteSource& source, ZipReader& reader, const ZipMember& record) {
    source.expect(record.compressed_size + room_for_local_header);
    std::unordered_map<std::string, std::string> hashes;
    std::vector<RecordEntry> rows = parse_record(reader.read(record, max_record_bytes)).value();
    for (RecordEntry& row : rows) {
        if (row.hash.starts_with("sha256=") && row.path != record.name) {
            hashes.emplace(std::move(row.path), std::move(row.hash));
        }
    }
    return hashes;
}

} // namespace

std::optional<std::vector<StoredFile>> assemble_all(ByteSource& source, ZipReader& reader,
                                                    std::vector<ZipMember> members, const std::string& dist_info,
                                                    const UnpackedCopy& copy, const base::Path& root) {
    const base::Directory directory = prepare_folders(members, source.size(), root);
    // Each large one is a serial stream, which should not be left running alone at the end.
    std::ranges::stable_partition(members, [](const ZipMember& it) { return it.size > 8 * mib; });
    const auto record = std::ranges::find(members, dist_info + "/RECORD", &ZipMember::name);
    if (record == members.end()) {
        return std::nullopt;
    }
    Assembler assembler(source.size(), hashes_in(source, reader, *record), copy, directory);
    std::vector<const ZipMember*> present;
    for (const ZipMember& member : members) {
        if (assembler.may_be_there(member)) {
            present.push_back(&member);
        } else if (&member != &*record) {
            assembler.count_as_fetched(member);
        }
    }
    std::vector<StoredFile> files(members.size());
    base::parallel_for(present.size(), [&](std::size_t i) {
        if (auto file = assembler.is_worthwhile() ? assembler.take(*present[i]) : std::nullopt) {
            files[static_cast<std::size_t>(present[i] - members.data())] = std::move(*file);
        } else {
            assembler.count_as_fetched(*present[i]);
        }
    });
    if (!assembler.is_worthwhile()) {
        return std::nullopt;
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
        if (files[i].path.empty()) {
            source.expect(members[i].compressed_size + room_for_local_header);
            files[i] = write_member(reader, members[i], directory);
        }
    }
    std::ranges::sort(files, {}, &StoredFile::path);
    return files;
}

} // namespace rwheel::wheel
