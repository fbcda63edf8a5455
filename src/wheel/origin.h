#pragma once

#include "spec/file_hash.h"
#include "wheel/cache.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::wheel {

/// What was learned of the file at some URL or path. It leads to the store where nobody gives a hash, as a file name
/// proves nothing: indexes publish different bytes under one name.
///
/// `origins-v1/HASH-OF-KEY` holds these members in order (see packed.h).
struct Origin {
    /// The rest holds while the file has this ETag or time, and this size.
    std::string validator;
    std::uint64_t size = 0;
    /// Until then (seconds since 1970) the server need not be asked.
    std::int64_t fresh_until = 0;
    /// Empty if the file was never read whole; else its SHA-256 comes first.
    std::vector<spec::FileHash> hashes;
    /// A wheel's metadata fields, if they were read.
    std::string metadata;

    static std::optional<Origin> load(const Cache& cache, std::string_view key);
    /// What is known of a local file as it is now, which may be only its validator and size. Its key is its URL.
    static Origin of_local_file(const Cache& cache, const base::Path& path);
    void save(const Cache& cache, std::string_view key) const;
};

} // namespace rwheel::wheel
