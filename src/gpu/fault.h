#pragma once

#include "catalogue/toolkit.h"

#include <optional>
#include <string>

namespace rwheel::gpu {

/// Something about a machine that keeps torch from its GPU, or may, and that no install mends.
struct Fault {
    /// Heaviest first.
    enum class Weight {
        Obstacle, ///< torch cannot work past it.
        Risk,     ///< Worth a note while torch works, and the likely cause when it does not.
        Clue,     ///< Worth telling only when torch does not work.
        Advice,
    };

    /// In kebab case, such as "no-access".
    std::string kind;
    Weight weight = Weight::Advice;
    /// That of the builds which it concerns; nothing for all.
    std::optional<catalogue::Runtime> runtime;
    std::string text;
    std::string remedy;
};

} // namespace rwheel::gpu
