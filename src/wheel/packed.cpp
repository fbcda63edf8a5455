#include "wheel/packed.h"

#include "base/little_endian.h"
#include "wheel/inflate.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

constexpr std::size_t checksum_size = 4;

std::string checksum(std::string_view bytes) {
    return base::little_endian(update_crc(0, bytes), checksum_size);
}

} // namespace

void PackedWriter::number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        bytes_ += static_cast<char>(value | 0x80);
    }
    bytes_ += static_cast<char>(value);
}

void PackedWriter::text(std::string_view value) {
    number(value.size());
    bytes_ += value;
}

void PackedWriter::hash(const spec::FileHash& value) {
    text(value.algorithm);
    text(value.hex);
}

std::string PackedWriter::finish() && {
    bytes_ += checksum(bytes_);
    return std::move(bytes_);
}

std::optional<PackedReader> PackedReader::open(std::string_view bytes) {
    if (bytes.size() <= checksum_size) {
        return std::nullopt;
    }
    const auto content = bytes.substr(0, bytes.size() - checksum_size);
    return bytes.ends_with(checksum(content)) ? std::optional(PackedReader(content)) : std::nullopt;
}

std::uint64_t PackedReader::number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest_.empty() && shift < 64; shift += 7) {
        const auto byte = static_cast<unsigned char>(rest_.front());
        rest_.remove_prefix(1);
        value |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) {
            break;
        }
    }
    return value;
}

std::size_t PackedReader::count() {
    const auto claimed = number();
    return std::min<std::uint64_t>(claimed, rest_.size());
}

std::string_view PackedReader::text() {
    const auto length = count();
    const auto value = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return value;
}

} // namespace rwheel::wheel
