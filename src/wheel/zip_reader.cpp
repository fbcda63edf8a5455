#include "wheel/zip_reader.h"

#include "base/os/interrupt.h"
#include "base/os/startup.h"
#include "base/text/format.h"
#include "wheel/limits.h"
#include "wheel/member_rules.h"
#include "wheel/zip_source.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

using Method = ZipMember::Method;

/// Without the UTF-8 flag a name is in code page 437, where control characters would pass for symbols.
const char* name_of(zip_t* zip, const zip_stat_t& stat) {
    const char* raw = zip_get_name(zip, stat.index, ZIP_FL_ENC_RAW);
    const auto is_control = [](unsigned char c) { return c < ' '; };
    return raw != nullptr && std::ranges::any_of(std::string_view(raw), is_control) ? raw : stat.name;
}

/// The upper half of the external attributes is a Unix mode.
void read_attributes(zip_t* zip, ZipMember& member) {
    constexpr std::uint32_t type_bits = 0170000;
    constexpr std::uint32_t symlink_type = 0120000;
    constexpr std::uint32_t execute_bits = 0111;

    zip_uint8_t system = 0;
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(zip, member.index, 0, &system, &attributes);
    const auto mode = attributes >> 16;
    if (member.name.ends_with('/')) {
        member.kind = base::FileKind::Directory;
    } else if (system == ZIP_OPSYS_UNIX && (mode & type_bits) == symlink_type) {
        member.kind = base::FileKind::Symlink;
    }
    member.mode = (mode & execute_bits) != 0 ? base::FileMode::Executable : base::FileMode::Plain;
}

} // namespace

class ZipReader::Archive {
public:
    Archive(const Archive&) = delete;
    Archive& operator=(const Archive&) = delete;
    ~Archive() {
        constexpr zip_int64_t many_entries = 30'000;
        const bool was_large = zip_get_num_entries(zip_.get(), 0) > many_entries;
        zip_.reset();
        if (was_large) {
            base::return_freed_memory();
        }
    }

    Archive(ByteSource& bytes, int flags) : source_(bytes) {
        if ((flags & ZIP_CHECKCONS) == 0) {
            source_.limit_reading(max_directory_bytes);
        } else {
            source_.tidy_local_headers();
        }
        zip_error_t error;
        zip_error_init(&error);
        auto* source = source_.create();
        zip_.reset(zip_open_from_source(source, ZIP_RDONLY | flags, &error));
        const int code = zip_error_code_zip(&error);
        const std::string reason = zip_ ? "" : zip_error_strerror(&error);
        zip_error_fini(&error);
        if (!zip_) {
            zip_source_free(source);
            source_.rethrow_failure();
            if (code == ZIP_ER_INCONS && (flags & ZIP_CHECKCONS) != 0) {
                throw unsafe_archive("its local headers or its end disagree with its central directory");
            }
            throw damaged_archive(code == ZIP_ER_NOZIP ? "it is cut short, or is no ZIP file" : reason);
        }
        source_.limit_reading(std::nullopt);
    }

    [[nodiscard]] zip_t* get() const noexcept { return zip_.get(); }

    [[noreturn]] void fail(std::string_view member, std::string_view reason) const {
        source_.rethrow_failure();
        throw damaged_archive(fmt::format("`{}`: {}", member, reason));
    }

private:
    ZipSource source_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
};

ZipReader::ZipReader(ByteSource& source) : archive_(std::make_unique<Archive>(source, 0)) {}
ZipReader::~ZipReader() = default;

void ZipReader::check_consistency(ByteSource& source) {
    const Archive checked(source, ZIP_CHECKCONS);
}

std::vector<ZipMember> ZipReader::members() const {
    std::vector<ZipMember> members(static_cast<std::size_t>(zip_get_num_entries(archive_->get(), 0)));
    for (std::size_t index = 0; index < members.size(); ++index) {
        zip_stat_t stat;
        if (zip_stat_index(archive_->get(), index, 0, &stat) != 0) {
            archive_->fail(fmt::format("entry {}", index), zip_strerror(archive_->get()));
        }
        members[index] = {.index = index,
                          .name = name_of(archive_->get(), stat),
                          .size = stat.size,
                          .compressed_size = stat.comp_size,
                          .crc = stat.crc,
                          .method = stat.comp_method == ZIP_CM_DEFLATE ? Method::Deflated
                                    : stat.comp_method == ZIP_CM_STORE ? Method::Stored
                                                                       : Method::Other};
        read_attributes(archive_->get(), members[index]);
    }
    return members;
}

void ZipReader::extract(const ZipMember& member, const Consumer& output) {
    // Given the raw bytes, libzip checks no CRC, which zlib would do at a fraction of ISA-L's speed.
    // An empty member is left to it, as its releases differ on what the raw bytes of one are.
    const bool inflate_here = member.method == Method::Deflated && member.size != 0;
    const bool raw = inflate_here || member.method == Method::Stored || member.compressed_size == 0;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive_->get(), member.index, raw ? ZIP_FL_COMPRESSED : 0), zip_fclose);
    if (!file) {
        archive_->fail(member.name, zip_strerror(archive_->get()));
    }
    const auto produce = [&](std::span<char> buffer) {
        base::throw_if_interrupted();
        const auto count = zip_fread(file.get(), buffer.data(), buffer.size());
        if (count < 0) {
            archive_->fail(member.name, zip_file_strerror(file.get()));
        }
        return static_cast<std::size_t>(count);
    };
    std::uint64_t size = 0;
    std::uint32_t crc = 0;
    const auto consume = [&](std::string_view bytes) {
        size += bytes.size();
        if (size > member.size) {
            archive_->fail(member.name, "it is larger than the archive says");
        }
        crc = update_crc(crc, bytes);
        output(bytes);
    };

    if (!inflate_here) {
        inflater_.copy(produce, consume);
    } else if (!inflater_.inflate(produce, consume)) {
        archive_->fail(member.name, "its compressed data is not valid");
    }
    if (size != member.size || crc != member.crc) {
        archive_->fail(member.name, "its size or CRC is not what the archive says");
    }
}

std::string ZipReader::read(const ZipMember& member, std::uint64_t limit) {
    if (member.size > limit) {
        throw oversized_member(member.name, limit);
    }
    std::string content;
    content.reserve(member.size);
    extract(member, [&](std::string_view bytes) { content += bytes; });
    return content;
}

} // namespace rwheel::wheel
