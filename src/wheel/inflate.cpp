#include "wheel/inflate.h"

#include "wheel/limits.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <array>

namespace rwheel::wheel {
namespace {

std::uint8_t* as_bytes(char* data) {
    return reinterpret_cast<std::uint8_t*>(data);
}

} // namespace

std::uint32_t update_crc(std::uint32_t crc, std::string_view bytes) {
    return crc32_gzip_refl(crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

struct Inflater::State {
    inflate_state stream;
    // Together they fit a core's second-level cache.
    std::array<char, 128 * kib> input;
    std::array<char, 256 * kib> output;
};

Inflater::Inflater() : state_(std::make_unique_for_overwrite<State>()) {}
Inflater::~Inflater() = default;

bool Inflater::inflate(const Producer& input, const Consumer& output) {
    auto& stream = state_->stream;
    isal_inflate_init(&stream);
    bool input_ended = false;
    while (stream.block_state != ISAL_BLOCK_FINISH) {
        if (stream.avail_in == 0 && !input_ended) {
            stream.next_in = as_bytes(state_->input.data());
            stream.avail_in = static_cast<std::uint32_t>(input(state_->input));
            input_ended = stream.avail_in == 0;
        }
        stream.next_out = as_bytes(state_->output.data());
        stream.avail_out = static_cast<std::uint32_t>(state_->output.size());
        if (isal_inflate(&stream) != ISAL_DECOMP_OK) {
            return false;
        }
        const auto produced = state_->output.size() - stream.avail_out;
        if (produced > 0) {
            output({state_->output.data(), produced});
        } else if (input_ended) {
            break;
        }
    }
    return stream.block_state == ISAL_BLOCK_FINISH;
}

void Inflater::copy(const Producer& input, const Consumer& output) {
    while (const auto count = input(state_->output)) {
        output({state_->output.data(), count});
    }
}

} // namespace rwheel::wheel
