#include "base/hash.h"

#include "base/fs/file.h"
#include "base/os/interrupt.h"

#include <algorithm>

namespace rwheel::base {

std::string Digest::hex() const {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes_) {
        text += digits[byte >> 4];
        text += digits[byte & 15];
    }
    return text;
}

std::string Digest::base64url() const {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    const auto byte_at = [&](std::size_t i) { return i < bytes_.size() ? static_cast<unsigned char>(bytes_[i]) : 0; };
    std::string text;
    for (std::size_t bit = 0; bit < 8 * bytes_.size(); bit += 6) {
        const int pair = (byte_at(bit / 8) << 8) | byte_at((bit / 8) + 1);
        text += digits[static_cast<std::size_t>(pair >> (10 - (bit % 8))) & 63];
    }
    return text;
}

Digest sha256(std::string_view bytes) {
    Hasher hasher;
    hasher.update(bytes);
    return hasher.finish();
}

Digest hash_file(const Path& path, std::string_view algorithm) {
    const File file = File::open_to_read(path);
    Hasher hasher(algorithm);
    std::string buffer(std::min<std::uint64_t>(file.info().size + 1, 256 * 1024), '\0');
    std::uint64_t offset = 0;
    while (const std::size_t count = file.read_at(offset, buffer)) {
        throw_if_interrupted();
        hasher.update({buffer.data(), count});
        offset += count;
    }
    return hasher.finish();
}

} // namespace rwheel::base
