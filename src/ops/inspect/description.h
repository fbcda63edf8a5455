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
    /// Only if they were asked for: more fields, and lists under their labels.
    std::vector<std::pair<std::string, std::string>> more_fields;
    std::vector<std::pair<std::string, std::vector<std::string>>> lists;
    /// Whether a label with nothing after it ends in a space, as pip's does.
    bool as_pip = false;

    /// In pip's format, which launchers parse.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

struct DescribeOptions {
    bool files = false;
    bool details = false;
    /// Has the name as it is written, and pip's fields even where they are empty.
    bool as_pip = false;
};

Description describe(const env::Distribution& distribution, const env::Installed& installed, const spec::Target& target,
                     const DescribeOptions& options);

} // namespace rwheel::ops
