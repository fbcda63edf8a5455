#include "wheel/byte_source.h"

#include "base/error.h"

namespace rwheel::wheel {

FileSource::FileSource(const base::Path& path) : file_(base::File::open_to_read(path)), size_(file_.info().size) {}

FileSource::FileSource(const base::Path& path, std::uint64_t start, std::uint64_t size)
    : file_(base::File::open_to_read(path)), start_(start), size_(size) {}

std::size_t FileSource::read(std::uint64_t offset, std::span<char> buffer) {
    const auto count =
        file_.read_at(start_ + offset, buffer.first(std::min<std::uint64_t>(buffer.size(), size_ - offset)));
    if (count == 0) {
        throw base::disk_error("the file became shorter while it was read");
    }
    return count;
}

} // namespace rwheel::wheel
