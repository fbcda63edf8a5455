#pragma once

#include "wheel/gpu_code/region.h"

#include <optional>
#include <vector>

namespace rwheel::wheel {

/// What the headers of a 64-bit ELF or PE file say.
struct SharedLibrary {
    struct Section {
        /// PE cuts it after eight letters.
        std::string name;
        Region content;
    };

    std::vector<Section> sections;
    /// The libraries that it is linked with.
    std::vector<std::string> imports;
    /// Whether it is itself code for an AMD GPU.
    bool is_code_object = false;

    /// Nothing for any other kind of file.
    static std::optional<SharedLibrary> read(const Region& file);
};

} // namespace rwheel::wheel
