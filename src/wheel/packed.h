#pragma once

#include "spec/file_hash.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The encoding of the cache's own files, which are read far more often than written and only by rwheel.
///
/// Numbers are LEB128, and a text is its length and its bytes. A CRC-32 of all that ends the file, so one that is torn
/// or damaged reads as absent. The layout's version is in the name of the bucket.
namespace rwheel::wheel {

class PackedWriter {
public:
    void number(std::uint64_t value);
    void signed_number(std::int64_t value) { number(static_cast<std::uint64_t>(value)); }
    void text(std::string_view value);
    void hash(const spec::FileHash& value);
    [[nodiscard]] std::string finish() &&;

private:
    std::string bytes_;
};

/// Past the end it reads zeros and empty texts.
class PackedReader {
public:
    /// Nothing if the checksum is wrong. `bytes` must outlive the reader.
    static std::optional<PackedReader> open(std::string_view bytes);

    std::uint64_t number();
    std::int64_t signed_number() { return static_cast<std::int64_t>(number()); }
    /// A number of items to follow, never more than could fit.
    std::size_t count();
    std::string_view text();
    spec::FileHash hash() { return {std::string(text()), std::string(text())}; }

private:
    explicit PackedReader(std::string_view rest) : rest_(rest) {}
    std::string_view rest_;
};

} // namespace rwheel::wheel
