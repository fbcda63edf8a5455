#pragma once

#include "cli/value.h"

#include <cstdint>

namespace rwheel::cli {

/// A value of `--exclude-newer` in seconds since 1970: a time (`2026-03-01T12:00:00Z`), a day (up to its end, in UTC),
/// or an age (`7 days`, `P7D`, `2w`, `24h`).
std::int64_t parse_cutoff(const Value& value, std::int64_t now);

} // namespace rwheel::cli
