#pragma once

#include "wheel/byte_source.h"
#include "wheel/inflate.h"

#include <memory>
#include <string>
#include <vector>

namespace rwheel::wheel {

/// As the central directory describes it.
struct ZipMember {
    enum class Method { Stored, Deflated, Other };

    std::uint64_t index = 0;
    std::string name;
    base::FileKind kind = base::FileKind::File;
    base::FileMode mode = base::FileMode::Plain;
    std::uint64_t size = 0;
    std::uint64_t compressed_size = 0;
    std::uint32_t crc = 0;
    Method method = Method::Other;
};

/// A ZIP archive, parsed by libzip and inflated by ISA-L. Each thread needs a reader of its own.
class ZipReader {
public:
    /// Reads the central directory and nothing else.
    explicit ZipReader(ByteSource& source);
    ~ZipReader();

    /// Refuses an archive that two programs could read differently. It reads every local header.
    static void check_consistency(ByteSource& source);

    [[nodiscard]] std::vector<ZipMember> members() const;
    /// Hands over the content piece by piece, and checks its size and CRC.
    void extract(const ZipMember& member, const Consumer& output);
    std::string read(const ZipMember& member, std::uint64_t limit);

private:
    class Archive;
    std::unique_ptr<Archive> archive_;
    Inflater inflater_;
};

} // namespace rwheel::wheel
