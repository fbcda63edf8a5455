#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>

namespace rwheel::index {

/// Bounds the large files at work at once, and so memory, threads and the disk that partial downloads take.
/// The largest that waits goes next, or it would be left to run alone at the end.
class Turns {
public:
    explicit Turns(unsigned at_once) : free_(at_once) {}

    /// Waits for a turn and holds it, unless the file is small.
    class Turn {
    public:
        Turn(Turns& turns, std::uint64_t size);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

    private:
        Turns* turns_;
    };

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::multiset<std::uint64_t> waiting_;
    unsigned free_;
};

} // namespace rwheel::index
