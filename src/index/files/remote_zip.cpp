#include "index/files/remote_zip.h"

#include "index/files/download.h"
#include "spec/metadata.h"
#include "wheel/dist_info.h"

#include <algorithm>

namespace rwheel::index {
namespace {

/// Fetches on demand, and holds what it fetched in memory.
class RangeSource final : public wheel::ByteSource {
public:
    RangeSource(ClientParts& parts, const File& file, const wheel::Origin& origin)
        : parts_(parts), file_(file), origin_(origin) {}

    void expect(std::uint64_t bytes) override { reach_ = bytes; }

    [[nodiscard]] std::uint64_t size() const override { return origin_.size; }

    std::size_t read(std::uint64_t offset, std::span<char> buffer) override {
        const auto next = pieces_.upper_bound(offset);
        auto piece = next == pieces_.begin() ? pieces_.end() : std::prev(next);
        if (piece == pieces_.end() || offset >= piece->first + piece->second.size()) {
            const auto end = std::min(offset + reach_, next == pieces_.end() ? size() : next->first);
            piece = pieces_.emplace(offset, fetch({offset, end})).first;
        }
        return piece->second.copy(buffer.data(), buffer.size(), offset - piece->first);
    }

private:
    std::string fetch(ByteRange range) {
        auto request = range_request(file_, origin_, range);
        request.stop = parts_.stop.get_token();
        auto response = parts_.http.get(request);
        held_ += response.body.size();
        if (response.body.empty() || held_ > wheel::max_directory_bytes) {
            throw RangeRefused(file_);
        }
        return std::move(response.body);
    }

    ClientParts& parts_;
    const File& file_;
    const wheel::Origin& origin_;
    /// How far to fetch ahead of a byte that is missing, unless fetched bytes come sooner. The central directory is
    /// read from its start and ends where the bytes at hand begin, so it takes one request.
    std::uint64_t reach_ = 8 * mib;
    std::uint64_t held_ = 0;
    std::map<std::uint64_t, std::string> pieces_;
};

} // namespace

std::unique_ptr<wheel::ByteSource> open_by_range(ClientParts& parts, const File& file, const wheel::Origin& origin) {
    return std::make_unique<RangeSource>(parts, file, origin);
}

std::string read_metadata_by_range(ClientParts& parts, const File& wheel, const wheel::Origin& origin) {
    RangeSource source(parts, wheel, origin);
    wheel::ZipReader reader(source);
    const auto member = wheel::metadata_member(reader.members());
    constexpr auto room_for_local_header = 2 * kib;
    source.expect(std::min(member.compressed_size, wheel::max_metadata_bytes) + room_for_local_header);
    return spec::Headers::without_body(reader.read(member, wheel::max_metadata_bytes));
}

} // namespace rwheel::index
