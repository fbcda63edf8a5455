#pragma once

#include "catalogue/catalogue.h"

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::gpu {

/// A value of `--gpu`.
struct GpuSpec {
    enum class Kind {
        Auto,    ///< This machine's cards.
        Default, ///< The default index's torch, whatever the cards.
        Targets, ///< `gfx1100,gfx1201`, `sm_61`, `xpu`.
        Index,   ///< `cpu`, `cu126`, `rocm7.2`: one of PyTorch's indexes.
    };

    Kind kind = Kind::Auto;
    std::vector<std::string> targets;
    std::string index;

    static base::Result<GpuSpec> parse(std::string_view text, const catalogue::Catalogue& catalogue);
    [[nodiscard]] std::string to_string() const;
    bool operator==(const GpuSpec&) const = default;
};

} // namespace rwheel::gpu
