#pragma once

#include "base/fs/file.h"

#include <cstdint>
#include <span>

namespace rwheel::wheel {

/// The bytes of an archive, which may still be on their way.
class ByteSource {
public:
    virtual ~ByteSource() = default;

    [[nodiscard]] virtual std::uint64_t size() const = 0;
    /// Waits for the byte at `offset`, which is below `size()`. Returns how much it read: at least that one.
    virtual std::size_t read(std::uint64_t offset, std::span<char> buffer) = 0;
    /// Says how much the next reads will take in one run, for a source that fetches on demand.
    virtual void expect(std::uint64_t /*bytes*/) {}
};

/// Several threads may read at once.
class FileSource final : public ByteSource {
public:
    explicit FileSource(const base::Path& path);
    /// A part of the file, which must have all of it.
    FileSource(const base::Path& path, std::uint64_t start, std::uint64_t size);

    [[nodiscard]] std::uint64_t size() const override { return size_; }
    std::size_t read(std::uint64_t offset, std::span<char> buffer) override;

private:
    base::File file_;
    std::uint64_t start_ = 0;
    std::uint64_t size_;
};

} // namespace rwheel::wheel
