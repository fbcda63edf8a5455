#pragma once

#include "wheel/byte_source.h"

#include <zip.h>

#include <exception>
#include <optional>
#include <vector>

namespace rwheel::wheel {

/// Shows a ByteSource to libzip. It buffers, since libzip reads each header in three or four small pieces.
class ZipSource {
public:
    explicit ZipSource(ByteSource& source);
    ZipSource(const ZipSource&) = delete;
    ZipSource& operator=(const ZipSource&) = delete;
    ~ZipSource();

    /// For libzip to own; it must not outlive this.
    [[nodiscard]] zip_source_t* create();
    /// Bounds what libzip may read from now on, and so the memory that a central directory can take.
    void limit_reading(std::optional<std::uint64_t> bytes) { allowance_ = bytes; }
    /// Blanks the fields of local headers that have no say in what a member holds, but which libzip would compare.
    void tidy_local_headers() { tidying_ = true; }
    /// An exception cannot cross libzip, so it waits here.
    void rethrow_failure() const;

private:
    static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command);
    zip_int64_t handle(void* data, zip_uint64_t length, zip_source_cmd_t command);
    std::size_t read(std::span<char> into);
    std::size_t read_some(std::span<char> into);
    void tidy(std::span<char> piece);

    ByteSource& source_;
    std::uint64_t position_ = 0;
    std::vector<char> buffer_;
    std::uint64_t buffer_start_ = 0;
    std::uint64_t buffer_end_ = 0;
    std::optional<std::uint64_t> allowance_;
    bool tidying_ = false;
    /// Of the extra fields of the local header that was read last.
    std::uint64_t extra_start_ = 0;
    std::size_t extra_size_ = 0;
    std::exception_ptr failure_;
    zip_error_t error_{};
};

} // namespace rwheel::wheel
