#pragma once

#include "base/hash.h"
#include "base/result.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::wheel {

/// One row of a RECORD file (PEP 376, 627).
struct RecordEntry {
    /// With `/`. In an installed RECORD it may be absolute or start with `../`.
    std::string path;
    /// `sha256=BASE64`, or empty.
    std::string hash;
    std::optional<std::uint64_t> size;

    /// The row for a file that holds `content`.
    static RecordEntry of(std::string path, std::string_view content);
    bool operator==(const RecordEntry&) const = default;
};

/// A SHA-256 digest as a row has it.
std::string record_hash(const base::Digest& sha256);

/// Whether the file has a row's `hash`. Some build tools write it in hexadecimal or padded, against the specification.
bool has_recorded_hash(const base::Path& file, std::string_view hash);

/// Fails only on an open quote or too many rows: other tools write short rows, blank lines and odd sizes.
base::Result<std::vector<RecordEntry>> parse_record(std::string_view text);
void append_record_row(std::string& text, std::string_view path, std::string_view hash,
                       std::optional<std::uint64_t> size);
std::string format_record(const std::vector<RecordEntry>& entries);

} // namespace rwheel::wheel
