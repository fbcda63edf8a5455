#pragma once

#include "base/fs/files.h"
#include "base/fs/handle.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace rwheel::base {

/// An open file. `read_at` and `write_at` may be called from several threads at once.
class File {
public:
    static File open_to_read(const Path& path);
    /// Creates the file if it is absent, and keeps its content if not.
    static File open_to_update(const Path& path);
    /// Fails if the file exists.
    static File create(const Path& path, FileMode mode = FileMode::Plain);

    /// Fills `buffer` unless the file ends first, and returns how much was read.
    [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<char> buffer) const;
    void write_at(std::uint64_t offset, std::string_view bytes) const;
    void resize(std::uint64_t size) const;
    void sync() const;
    [[nodiscard]] FileInfo info() const;

private:
    friend class Directory;
    friend class FileLock;
    File(Handle handle, std::string name) : handle_(std::move(handle)), name_(std::move(name)) {}

    Handle handle_;
    std::string name_;
};

} // namespace rwheel::base
