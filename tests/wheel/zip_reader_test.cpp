#include "wheel/zip_reader.h"

#include "base/little_endian.h"
#include "support/catch.h"

#include <algorithm>

using namespace rwheel;

namespace {

struct LocalHeader {
    std::uint16_t version_needed = 20;
    std::uint32_t crc = 0;
    /// The numbers in a ZIP64 field that stands before the true one.
    std::vector<std::uint64_t> stale_field;
};

/// One stored member of zeros, which take no memory. Its local header has its sizes, and a descriptor follows it.
class StreamedZip final : public wheel::ByteSource {
public:
    static constexpr std::uint32_t member_crc = 7;

    StreamedZip(std::uint64_t member_size, const LocalHeader& local) {
        constexpr std::uint64_t see_zip64 = 0xffff'ffff;
        const auto u16 = [](std::uint64_t value) { return base::little_endian(value, 2); };
        const auto u32 = [](std::uint64_t value) { return base::little_endian(value, 4); };
        const auto u64 = [](std::uint64_t value) { return base::little_endian(value, 8); };
        const bool zip64 = member_size >= see_zip64;
        const auto short_sizes = u32(std::min(member_size, see_zip64)) + u32(std::min(member_size, see_zip64));
        const auto long_sizes = u64(member_size) + u64(member_size);
        const auto extra = zip64 ? u16(1) + u16(long_sizes.size()) + long_sizes : "";
        const auto flags_method_and_time = u16(8) + u16(0) + u32(0);
        const auto lengths = short_sizes + u16(1) + u16(extra.size());

        std::string stale = local.stale_field.empty() ? "" : u16(1) + u16(8 * local.stale_field.size());
        for (const std::uint64_t number : local.stale_field) {
            stale += u64(number);
        }

        head_ = "PK\3\4" + u16(local.version_needed) + flags_method_and_time + u32(local.crc) + short_sizes + u16(1) +
                u16(stale.size() + extra.size()) + "a" + stale + extra;
        tail_offset_ = head_.size() + member_size;
        tail_ = "PK\7\10" + u32(member_crc) + (zip64 ? long_sizes : short_sizes);

        const auto directory_offset = size();
        const auto directory = "PK\1\2" + u16(20) + u16(20) + flags_method_and_time + u32(member_crc) + lengths +
                               std::string(14, '\0') + "a" + extra;
        tail_ += directory;
        const auto end_offset = size();
        tail_ += "PK\6\6" + u64(44) + u16(45) + u16(45) + u64(0) + u64(1) + u64(1) + u64(directory.size()) +
                 u64(directory_offset);
        tail_ += "PK\6\7" + u32(0) + u64(end_offset) + u32(1);
        tail_ += "PK\5\6" + u32(0) + u16(1) + u16(1) + u32(directory.size()) + u32(see_zip64) + u16(0);
    }

    [[nodiscard]] std::uint64_t size() const override { return tail_offset_ + tail_.size(); }

    std::size_t read(std::uint64_t offset, std::span<char> buffer) override {
        buffer[0] = offset < head_.size() ? head_[offset] : offset < tail_offset_ ? '\0' : tail_[offset - tail_offset_];
        return 1;
    }

private:
    std::string head_;
    std::uint64_t tail_offset_ = 0;
    std::string tail_;
};

void check_consistency(std::uint64_t member_size, const LocalHeader& local) {
    StreamedZip zip(member_size, local);
    wheel::ZipReader::check_consistency(zip);
}

} // namespace

TEST_CASE("a streamed member's local header is judged alike below and above 4 GiB") {
    for (const std::uint64_t size : {100ULL, 5ULL << 30}) {
        CAPTURE(size);
        // bsdtar leaves only the CRC to the descriptor, and Info-ZIP names ZIP64's version only in the local header.
        CHECK_NOTHROW(check_consistency(size, {.crc = 0}));
        CHECK_NOTHROW(check_consistency(size, {.version_needed = 45, .crc = StreamedZip::member_crc}));
        const auto refusal = test::error_from([&] { check_consistency(size, {.crc = StreamedZip::member_crc + 1}); });
        CHECK(test::contains(refusal.message(), "disagree"));
    }
}

TEST_CASE("a ZIP64 field that a retagged wheel has kept from its original is ignored") {
    constexpr std::uint64_t size = 5ULL << 30;
    constexpr std::uint64_t old_offset = 3ULL << 30;
    CHECK_NOTHROW(check_consistency(100, {.crc = StreamedZip::member_crc, .stale_field = {old_offset}}));
    CHECK_NOTHROW(
        check_consistency(size, {.crc = StreamedZip::member_crc, .stale_field = {size, size - 9, old_offset}}));
}
