#pragma once

#include "index/client.h"
#include "wheel/byte_source.h"

namespace rwheel::index {

/// Hashes of one file, by different algorithms, with SHA-256 first.
using Hashes = std::vector<spec::FileHash>;

base::Error hash_mismatch(std::string_view url, const Hashes& expected, Hashes actual, std::string hint);

/// Reads the source front to back, for all the hashes that checking it takes.
Hashes compute_hashes(const Wanted& wanted, wheel::ByteSource& source);
/// Whether `known` has all the algorithms that checking takes.
bool can_check(const Wanted& wanted, const Hashes& known);
bool passes_check(const Wanted& wanted, const Hashes& actual);
void check_hashes(const Wanted& wanted, const Hashes& actual);
/// Only for a file whose hashes the user gave, as PEP 751 asks; an index's own word on sizes is just a hint.
void check_size(const Wanted& wanted, std::uint64_t actual);

} // namespace rwheel::index
