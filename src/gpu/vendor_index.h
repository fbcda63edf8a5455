#pragma once

#include "catalogue/catalogue.h"

#include <optional>
#include <string>
#include <string_view>

namespace rwheel::gpu {

/// An index of the catalogue with the placeholders of its URL filled.
struct VendorIndex {
    const catalogue::Index* entry = nullptr;
    /// It ends in `/`, unless it names a page.
    std::string url;
    /// Such as "rocm7.2" or "amd-family/gfx110X-all".
    std::string name;
    std::string family;
    /// Where the whole index is for one toolkit.
    std::optional<catalogue::Toolkit> toolkit;
    /// Where it is asked in the place of `url`, if anywhere; it may hold credentials.
    std::string mirror;
    bool is_flat = false;

    [[nodiscard]] const std::string& place() const noexcept { return mirror.empty() ? url : mirror; }
    /// A mirror is the same index as its original.
    bool operator==(const VendorIndex& other) const { return url == other.url; }
};

/// Ignores the suffix, since a family's folder has been renamed over time, as from `gfx110X-dgpu` to `gfx110X-all`.
bool same_family(std::string_view left, std::string_view right);
/// Whether the entry stands for a toolkit's folder that it does not name. It then has the same cards and drivers.
bool is_later_folder(const catalogue::Index& entry, std::string_view folder);
/// The entry's first URL, with `value` for its placeholder.
VendorIndex instantiate(const catalogue::Index& entry, std::string_view value);
/// The index that `url` names, or that holds the page or file at `url`.
std::optional<VendorIndex> recognise_index(const catalogue::Catalogue& catalogue, std::string_view url);
/// Whether some index of the catalogue has the same host, which is therefore public.
bool is_on_vendor_host(const catalogue::Catalogue& catalogue, std::string_view url);
/// PyTorch's index for a label such as "cu126", whether or not the catalogue ranks it.
std::optional<VendorIndex> index_for_label(const catalogue::Catalogue& catalogue, std::string_view label,
                                           catalogue::Channel channel);

} // namespace rwheel::gpu
