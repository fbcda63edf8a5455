#pragma once

#include "index/files/spool.h"
#include "index/pages/page.h"
#include "index/parts.h"
#include "index/waiting.h"

#include <atomic>
#include <deque>
#include <thread>

namespace rwheel::index {

/// A part of the file could not be had: the file changed, or the server stopped honouring ranges.
class RangeRefused : public base::Error {
public:
    explicit RangeRefused(const File& file);
};

/// Asks for a part of the file that has this validator and size, and throws RangeRefused on getting anything else.
HttpRequest range_request(const File& file, const wheel::Origin& origin, ByteRange range);

void report_waiting(const ClientParts& parts, const File& file);

/// Fills a spool from a server, keeping what the spool has if the file is still the same.
class Download {
public:
    /// Above this a file comes over connections of its own.
    static constexpr std::uint64_t large_size = 8 * mib;

    /// `has_hash` says that a mixture of two files would be noticed, even if the server gives no validator.
    Download(ClientParts& parts, const File& file, Spool& spool, bool has_hash, const std::stop_token& stop);
    /// Stops whatever is still coming.
    ~Download();

    /// Fetches up to `length` bytes, and so learns the size. From a server without ranges, that is the whole file.
    /// With no length, all the rest comes in one stream, which no change of the file can disturb.
    void begin(std::optional<std::uint64_t> length);
    /// Starts on all the rest, the end of the file first, and returns. A failure reaches the spool's readers.
    void continue_in_background();

    /// The validator, size and freshness, once begun.
    [[nodiscard]] const wheel::Origin& origin() const noexcept { return origin_; }
    /// Whether a wrong result may be the fault of piecing it together, so that a fresh start could be right.
    [[nodiscard]] bool is_doubtful() const noexcept;

private:
    class Writer;
    bool try_begin(std::optional<std::uint64_t> length);
    bool accept_first(const Response& response, std::uint64_t offset);
    void restart(const Response& response);
    void plan_ranges(unsigned connections);
    std::optional<ByteRange> next_range();
    void fetch_ranges() noexcept;
    void fetch_range(ByteRange range);

    ClientParts& parts_;
    const File& file_;
    Spool& spool_;
    bool has_hash_;
    /// From an earlier run.
    std::uint64_t kept_;
    bool ranges_allowed_ = true;
    wheel::Origin origin_;
    std::atomic<bool> shown_ = false;
    std::mutex mutex_;
    std::deque<ByteRange> ranges_;
    ChildStop stop_;
    std::vector<std::jthread> workers_;
};

} // namespace rwheel::index
