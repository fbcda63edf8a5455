#include "wheel/archive_reader.h"

#include "base/os/interrupt.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "wheel/limits.h"
#include "wheel/member_rules.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstdio>

namespace rwheel::wheel {
namespace {

/// In the C locale libarchive cannot convert names that are not ASCII, and offers only their bytes, which are UTF-8.
std::string name_text(const char* converted, const char* bytes) {
    const char* name = converted != nullptr ? converted : bytes;
    return name != nullptr ? name : "";
}

ArchiveEntry describe(archive_entry* header) {
    ArchiveEntry entry{.name = name_text(archive_entry_pathname_utf8(header), archive_entry_pathname(header)),
                       .mode = (archive_entry_perm(header) & 0111) != 0 ? base::FileMode::Executable
                                                                        : base::FileMode::Plain,
                       .size = static_cast<std::uint64_t>(archive_entry_size(header)),
                       .modified = archive_entry_mtime(header),
                       .link_target = name_text(archive_entry_hardlink_utf8(header), archive_entry_hardlink(header))};
    const auto type = archive_entry_filetype(header);
    if (type == AE_IFREG || !entry.link_target.empty()) {
        entry.kind = base::FileKind::File;
    } else if (type == AE_IFDIR) {
        entry.kind = base::FileKind::Directory;
    } else if (type == AE_IFLNK) {
        entry.kind = base::FileKind::Symlink;
        entry.link_target = name_text(archive_entry_symlink_utf8(header), archive_entry_symlink(header));
    }
    return entry;
}

} // namespace

ArchiveReader::ArchiveReader(const base::Path& path)
    : file_(base::File::open_to_read(path)), size_(file_.info().size), input_(64 * kib), output_(64 * kib),
      archive_(archive_read_new(), archive_read_free) {
    auto* reader = archive_.get();
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_lzma(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_seekable(reader);
    // There libarchive would take a name that does not state its encoding for one in the console's code page.
    if (base::host_is_windows()) {
        archive_read_set_format_option(reader, "tar", "hdrcharset", "UTF-8");
    }
    archive_read_set_callback_data(reader, this);
    archive_read_set_read_callback(reader, [](archive*, void* self, const void** data) -> la_ssize_t {
        return static_cast<ArchiveReader*>(self)->fill(data);
    });
    archive_read_set_seek_callback(reader, [](archive*, void* self, la_int64_t offset, int whence) -> la_int64_t {
        return static_cast<ArchiveReader*>(self)->seek(offset, whence);
    });
    if (archive_read_open1(reader) != ARCHIVE_OK) {
        fail();
    }
}

std::optional<ArchiveEntry> ArchiveReader::next() {
    archive_entry* header = nullptr;
    const int status = archive_read_next_header(archive_.get(), &header);
    if (status == ARCHIVE_EOF) {
        return std::nullopt;
    }
    // The one warning is for a name that could not be converted.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
        fail();
    }
    return describe(header);
}

void ArchiveReader::extract(const ArchiveEntry& entry, const Consumer& output) {
    std::uint64_t total = 0;
    while (const auto count = archive_read_data(archive_.get(), output_.data(), output_.size())) {
        if (count < 0) {
            fail();
        }
        total += static_cast<std::uint64_t>(count);
        if (total > entry.size) {
            throw damaged_archive(fmt::format("`{}` is larger than the archive says", entry.name));
        }
        output({output_.data(), static_cast<std::size_t>(count)});
    }
}

std::int64_t ArchiveReader::fill(const void** data) noexcept {
    try {
        base::throw_if_interrupted();
        const auto count = file_.read_at(position_, input_);
        position_ += count;
        *data = input_.data();
        return static_cast<std::int64_t>(count);
    } catch (...) {
        failure_ = std::current_exception();
        return ARCHIVE_FATAL;
    }
}

std::int64_t ArchiveReader::seek(std::int64_t offset, int whence) noexcept {
    const std::uint64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size_;
    const auto target = static_cast<std::int64_t>(from + static_cast<std::uint64_t>(offset));
    if (target < 0) {
        return ARCHIVE_FATAL;
    }
    position_ = static_cast<std::uint64_t>(target);
    return target;
}

void ArchiveReader::fail() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    const char* reason = archive_error_string(archive_.get());
    throw damaged_archive(reason != nullptr ? reason : "it is cut short");
}

} // namespace rwheel::wheel
