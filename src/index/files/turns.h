#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <set>
#include <string_view>

namespace rwheel::index {

/// Who goes first. Wheels with Python come before those of libraries alone, so that their bytecode can be compiled
/// while the rest arrives. Then the largest does, or it would be left to run alone at the end.
struct Urgency {
    bool has_python = true;
    std::uint64_t size = 0;

    static Urgency of(std::string_view filename, std::uint64_t size);
    auto operator<=>(const Urgency&) const = default;
};

/// Bounds the large files at work at once, and so memory, threads and the disk that partial downloads take.
class Turns {
public:
    explicit Turns(unsigned at_once) : free_(at_once) {}

    /// Waits for a turn and holds it, unless the file is small.
    class Turn {
    public:
        Turn(Turns& turns, Urgency urgency);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

    private:
        Turns* turns_;
    };

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::multiset<Urgency> waiting_;
    unsigned free_;
};

} // namespace rwheel::index
