#include "base/sha224.h"

#include "base/text/format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace rwheel::base {
namespace {

using State = std::array<std::uint32_t, 8>;
using std::rotr;

/// The fractions of the cube roots of the first 64 primes (FIPS 180-4).
std::vector<std::uint32_t> round_constants() {
    std::vector<unsigned> primes;
    std::vector<std::uint32_t> constants;
    for (unsigned number = 2; primes.size() < 64; ++number) {
        if (std::ranges::none_of(primes, [&](unsigned prime) { return number % prime == 0; })) {
            primes.push_back(number);
            constants.push_back(static_cast<std::uint32_t>(std::ldexp(std::fmod(std::cbrt(number), 1), 32)));
        }
    }
    return constants;
}

void take_block(std::string_view block, State& state) {
    static const std::vector<std::uint32_t> constants = round_constants();
    std::vector<std::uint32_t> words(64);
    for (std::size_t i = 0; i < block.size(); ++i) {
        words[i / 4] = words[i / 4] << 8U | static_cast<unsigned char>(block[i]);
    }
    for (std::size_t i = 16; i < words.size(); ++i) {
        const std::uint32_t early = words[i - 15];
        const std::uint32_t late = words[i - 2];
        words[i] = words[i - 16] + words[i - 7] + (rotr(early, 7) ^ rotr(early, 18) ^ early >> 3U) +
                   (rotr(late, 17) ^ rotr(late, 19) ^ late >> 10U);
    }
    State work = state;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const auto [a, b, c, d, e, f, g, h] = work;
        const std::uint32_t first =
            h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + constants[i] + words[i];
        const std::uint32_t second = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        work = {first + second, a, b, c, d + first, e, f, g};
    }
    std::ranges::transform(state, work, state.begin(), std::plus());
}

} // namespace

std::string sha224(std::string_view text) {
    constexpr std::size_t block_size = 64;
    std::string padded = std::string(text) + '\x80';
    padded.resize(((padded.size() + 8 + block_size - 1) / block_size * block_size) - 8);
    for (unsigned shift = 64; shift > 0; shift -= 8) {
        padded += static_cast<char>(std::uint64_t{text.size()} * 8 >> (shift - 8));
    }
    State state{0xc1059ed8, 0x367cd507, 0x3070dd17, 0xf70e5939, 0xffc00b31, 0x68581511, 0x64f98fa7, 0xbefa4fa4};
    for (std::size_t at = 0; at < padded.size(); at += block_size) {
        take_block(std::string_view(padded).substr(at, block_size), state);
    }
    std::string hex;
    std::for_each(state.begin(), state.end() - 1, [&](std::uint32_t word) { hex += fmt::format("{:08x}", word); });
    return hex;
}

} // namespace rwheel::base
