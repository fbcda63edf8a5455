#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

/// ISA-L's inflate and CRC-32, which are two to three times as fast as zlib's.
namespace rwheel::wheel {

/// Fills the buffer as far as it can; zero means the end.
using Producer = std::function<std::size_t(std::span<char>)>;
using Consumer = std::function<void(std::string_view)>;

/// Start from zero.
std::uint32_t update_crc(std::uint32_t crc, std::string_view bytes);

/// Holds the buffers for one stream after another.
class Inflater {
public:
    Inflater();
    ~Inflater();

    /// False if the input is not one whole deflate stream.
    [[nodiscard]] bool inflate(const Producer& input, const Consumer& output);
    /// For data that is not compressed.
    void copy(const Producer& input, const Consumer& output);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace rwheel::wheel
