#pragma once

#include "base/error.h"

#include <cstddef>
#include <string>
#include <string_view>

namespace rwheel::spec {

/// A fault at a known byte of some text. It never leaves spec/: whoever knows where the text came from catches it.
struct SyntaxError {
    std::string problem;
    std::size_t offset = 0;
    std::string hint;
    /// See `base::Error`.
    bool is_unsupported = false;

    /// The problem, then `text` with a mark under the fault.
    [[nodiscard]] base::Error shown_in(std::string_view text) const;
};

/// The count of characters, not bytes, before `offset`, plus one.
std::size_t column_at(std::string_view text, std::size_t offset);

} // namespace rwheel::spec
