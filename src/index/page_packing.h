#pragma once

#include "index/page.h"

/// A parsed page as the cache holds it (see wheel/packed.h): status, notice, the number of files, and for each its
/// members in order, apart from `index`. An optional member is a flag, then its value if set.
namespace rwheel::index {

/// Names this layout in cache keys.
inline constexpr std::string_view page_packing = "page-v1";

std::string pack_page(const Page& page);
/// `bytes` came from `pack_page`.
Page unpack_page(std::string_view bytes);

} // namespace rwheel::index
