#pragma once

#include "base/result.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// A file as Python's `configparser` reads it, but with names kept in their own letter case.
struct Ini {
    struct Entry {
        std::string section;
        std::string key;
        /// Indented lines that continue it are joined with line feeds.
        std::string value;
    };

    /// In the order of the file.
    std::vector<Entry> entries;

    /// An error names the line.
    static base::Result<Ini> parse(std::string_view text);
    /// The last value given for `key`, whatever its letter case.
    [[nodiscard]] std::optional<std::string> find(std::string_view section, std::string_view key) const;
};

} // namespace rwheel::spec
