#include "wheel/zip_source.h"

#include "base/text/format.h"
#include "wheel/limits.h"
#include "wheel/member_rules.h"

#include <algorithm>
#include <cstring>

namespace rwheel::wheel {
namespace {

/// Later releases allow sizes without a CRC themselves, and need those sizes to know that a descriptor is ZIP64's.
constexpr bool libzip_skips_descriptors = LIBZIP_VERSION_MAJOR * 100 + LIBZIP_VERSION_MINOR < 111;

std::size_t short_at(std::span<const char> bytes, std::size_t offset) {
    return static_cast<unsigned char>(bytes[offset]) + (256U * static_cast<unsigned char>(bytes[offset + 1]));
}

/// When Python's zipfile copies a member, it keeps the old central directory's ZIP64 field before the true one.
void hide_stale_zip64_fields(std::span<char> extra) {
    std::optional<std::size_t> earlier;
    for (std::size_t at = 0; at + 4 <= extra.size(); at += 4 + short_at(extra, at + 2)) {
        if (short_at(extra, at) == 1) {
            if (earlier) {
                extra[*earlier + 1] = '\x7f';
            }
            earlier = at;
        }
    }
}

/// bsdtar, and Info-ZIP when it writes to a pipe, leave the CRC to a descriptor after the data and yet fill in sizes;
/// with ZIP64, the version needed may differ too.
void tidy_local_header(std::span<char> piece) {
    const auto version_needed = piece.subspan(4, 2);
    const bool has_descriptor = (piece[6] & 0x08) != 0;
    const auto crc = piece.subspan(14, 4);
    const auto sizes = piece.subspan(18, 8);
    std::ranges::fill(version_needed, '\0');
    if (libzip_skips_descriptors && has_descriptor && std::ranges::all_of(crc, std::logical_not())) {
        std::ranges::fill(sizes, '\0');
    }
}

} // namespace

ZipSource::ZipSource(ByteSource& source) : source_(source), buffer_(8 * kib) {
    zip_error_init(&error_);
}

ZipSource::~ZipSource() {
    zip_error_fini(&error_);
}

zip_source_t* ZipSource::create() {
    auto* source = zip_source_function_create(callback, this, &error_);
    if (source == nullptr) {
        throw std::bad_alloc();
    }
    return source;
}

void ZipSource::rethrow_failure() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

zip_int64_t ZipSource::callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& source = *static_cast<ZipSource*>(self);
    try {
        return source.handle(data, length, command);
    } catch (...) {
        source.failure_ = std::current_exception();
        zip_error_set(&source.error_, ZIP_ER_READ, 0);
        return -1;
    }
}

zip_int64_t ZipSource::handle(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_STAT: {
        if (length < sizeof(zip_stat_t)) {
            zip_error_set(&error_, ZIP_ER_INVAL, 0);
            return -1;
        }
        auto* stat = static_cast<zip_stat_t*>(data);
        zip_stat_init(stat);
        stat->size = source_.size();
        stat->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    }
    case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(read({static_cast<char*>(data), length}));
    case ZIP_SOURCE_SEEK: {
        const auto offset = zip_source_seek_compute_offset(position_, source_.size(), data, length, &error_);
        if (offset < 0) {
            return -1;
        }
        position_ = static_cast<std::uint64_t>(offset);
        return 0;
    }
    case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(position_);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error_, data, length);
    case ZIP_SOURCE_OPEN:
        position_ = 0;
        return 0;
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        return 0;
    default:
        zip_error_set(&error_, ZIP_ER_OPNOTSUPP, 0);
        return -1;
    }
}

std::size_t ZipSource::read(std::span<char> into) {
    const std::size_t wanted = std::min<std::uint64_t>(into.size(), source_.size() - position_);
    if (allowance_) {
        if (wanted > *allowance_) {
            throw unsafe_archive(fmt::format("its list of entries is larger than the limit of {}",
                                             base::format_bytes(max_directory_bytes)));
        }
        *allowance_ -= wanted;
    }
    for (auto rest = into.first(wanted); !rest.empty();) {
        const auto count = read_some(rest);
        position_ += count;
        rest = rest.subspan(count);
    }
    if (tidying_) {
        tidy(into.first(wanted));
    }
    return wanted;
}

/// libzip reads the fixed part of a local header in one piece, and its name and extra fields in another.
void ZipSource::tidy(std::span<char> piece) {
    constexpr std::size_t header_size = 30;
    if (piece.size() == header_size && std::string_view(piece.data(), 4) == "PK\3\4") {
        tidy_local_header(piece);
        extra_start_ = position_ + short_at(piece, 26);
        extra_size_ = short_at(piece, 28);
    } else if (piece.size() >= extra_size_ && position_ == extra_start_ + extra_size_) {
        hide_stale_zip64_fields(piece.last(extra_size_));
    }
}

std::size_t ZipSource::read_some(std::span<char> into) {
    if (position_ < buffer_start_ || position_ >= buffer_end_) {
        if (into.size() >= buffer_.size()) {
            return source_.read(position_, into);
        }
        buffer_end_ = position_ + source_.read(position_, buffer_);
        buffer_start_ = position_;
    }
    const std::size_t count = std::min<std::uint64_t>(into.size(), buffer_end_ - position_);
    std::memcpy(into.data(), buffer_.data() + (position_ - buffer_start_), count);
    return count;
}

} // namespace rwheel::wheel
