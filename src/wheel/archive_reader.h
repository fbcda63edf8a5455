#pragma once

#include "base/fs/file.h"
#include "wheel/inflate.h"

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

struct archive;

namespace rwheel::wheel {

struct ArchiveEntry {
    /// As the archive has it: not yet known to be safe.
    std::string name;
    base::FileKind kind = base::FileKind::Other;
    base::FileMode mode = base::FileMode::Plain;
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    /// Of a symbolic link, or of a file that is a hard link to an earlier one.
    std::string link_target;
};

/// A tar or ZIP archive, read front to back by libarchive.
class ArchiveReader {
public:
    explicit ArchiveReader(const base::Path& path);
    ArchiveReader(const ArchiveReader&) = delete;
    ArchiveReader& operator=(const ArchiveReader&) = delete;

    [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
    std::optional<ArchiveEntry> next();
    /// The content of the latest entry, which may not exceed the size that it stated.
    void extract(const ArchiveEntry& entry, const Consumer& output);

private:
    std::int64_t fill(const void** data) noexcept;
    std::int64_t seek(std::int64_t offset, int whence) noexcept;
    [[noreturn]] void fail() const;

    base::File file_;
    std::uint64_t size_;
    std::uint64_t position_ = 0;
    std::vector<char> input_;
    std::vector<char> output_;
    std::exception_ptr failure_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
};

} // namespace rwheel::wheel
