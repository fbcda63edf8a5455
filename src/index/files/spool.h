#pragma once

#include "wheel/byte_source.h"
#include "wheel/cache.h"

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

namespace rwheel::index {

/// `end` is one past the last byte.
struct ByteRange {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;

    bool operator==(const ByteRange&) const = default;
};

/// A file that arrives in any order, can be read meanwhile, and outlives a kill. One process holds it at a time.
///
///     partial-v1/HASH-OF-KEY.data    the bytes, each at its own offset
///                           .state   boot, validator, size, and how much of each block is filled (wheel/packed.h)
///                           .lock
///
/// The state is rewritten in place after the bytes that it counts, so a kill loses only the latest; torn, it reads as
/// empty. Nothing is synced, so after a restart the bytes are trusted only if a hash or CRC will check them.
class Spool final : public wheel::ByteSource {
public:
    /// Each block fills from its start, so a gap always runs to the end of a block.
    static constexpr std::uint64_t block_size = 1 << 20;

    /// Calls `on_wait` if another process holds it, and then waits for that.
    Spool(const wheel::Cache& cache, std::string_view key, bool will_be_checked, const std::function<void()>& on_wait);
    ~Spool() override;

    /// Forgets the content, to hold the file with this validator. A size that is not known yet comes from `end_here`.
    void restart(std::string validator, std::optional<std::uint64_t> size);
    void end_here();
    /// `offset` is the start of a gap.
    void write(std::uint64_t offset, std::string_view bytes);
    /// Wakes all who wait for bytes, with this error.
    void fail(std::exception_ptr error);
    /// Removes it from the cache. With a path, the complete file moves there.
    void discard(const std::optional<base::Path>& keep_as = {});

    [[nodiscard]] std::string validator() const;
    [[nodiscard]] std::uint64_t size() const override;
    [[nodiscard]] std::uint64_t received() const;
    [[nodiscard]] bool is_complete() const;
    /// In order, with neighbours joined.
    [[nodiscard]] std::vector<ByteRange> gaps() const;
    std::size_t read(std::uint64_t offset, std::span<char> buffer) override;

private:
    [[nodiscard]] base::Path part(std::string_view extension) const;
    [[nodiscard]] std::uint64_t available_from(std::uint64_t offset, std::uint64_t enough) const;
    void load_state(bool will_be_checked);
    void save_state();

    base::Path stem_;
    base::FileLock lock_;
    std::optional<base::File> data_;
    std::optional<base::File> state_;

    mutable std::mutex mutex_;
    std::condition_variable arrived_;
    std::string validator_;
    std::optional<std::uint64_t> size_;
    std::vector<std::uint32_t> filled_;
    std::uint64_t received_ = 0;
    std::uint64_t saved_ = 0;
    std::exception_ptr failure_;
};

} // namespace rwheel::index
