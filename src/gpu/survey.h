#pragma once

#include "base/text/json.h"
#include "gpu/mask.h"
#include "gpu/ranking.h"

namespace rwheel::gpu {

/// All that `rwheel gpu` shows.
struct Survey {
    /// If `--gpu` names targets, exactly those are selected, and any that is not here is added.
    Machine machine;
    Hardware hardware;
    Ranking ranking;
    /// The one that the environment sets, or else the one that the system's order calls for.
    std::optional<Mask> mask;
    bool mask_is_set = false;

    [[nodiscard]] base::Json to_json() const;
    /// Several lines, each ending in a line feed.
    [[nodiscard]] std::string to_string() const;
};

Survey survey(const catalogue::Catalogue& catalogue, Machine machine, const GpuSpec& spec, spec::Os system,
              std::optional<catalogue::Channel> channel);

} // namespace rwheel::gpu
