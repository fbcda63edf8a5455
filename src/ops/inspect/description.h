#pragma once

#include "ops/inspect/listing.h"

namespace rwheel::ops {

/// What `show` tells of one package.
struct Description {
    ListedPackage package;
    /// Summary, home page, author and licence under pip's labels, each cut to one line.
    std::vector<std::pair<std::string, std::string>> fields;
    base::Path location;
    std::vector<std::string> dependencies;
    std::vector<std::string> dependents;
    std::optional<std::vector<std::string>> files;

    /// In pip's format, which launchers parse.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

struct DescribeOptions {
    bool files = false;
    bool name_as_written = false;
};

Description describe(const env::Distribution& distribution, const env::Installed& installed, const spec::Target& target,
                     const DescribeOptions& options);

} // namespace rwheel::ops
