#include "wheel/byte_source.h"

#include "base/error.h"

namespace rwheel::wheel {

FileSource::FileSource(const base::Path& path) : file_(base::File::open_to_read(path)), size_(file_.info().size) {}

std::size_t FileSource::read(std::uint64_t offset, std::span<char> buffer) {
    const auto count = file_.read_at(offset, buffer);
    if (count == 0) {
        throw base::disk_error("the file became shorter while it was read");
    }
    return count;
}

} // namespace rwheel::wheel
