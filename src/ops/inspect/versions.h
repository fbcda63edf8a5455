#pragma once

#include "ops/context.h"
#include "ops/inspect/listing.h"
#include "ops/request.h"

namespace rwheel::ops {

struct AvailableVersions {
    spec::PackageName name;
    /// Newest first, and never empty.
    std::vector<spec::Version> versions;
    std::optional<spec::Version> installed;

    /// As `pip index versions` has them.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// The versions on the request's indexes that have a file for this Python. Throws if there are none.
AvailableVersions available_versions(const Context& context, const env::Environment& environment,
                                     const Request& request, const spec::PackageName& name);

/// The packages of `listing` that have a newer release, with `latest` set, or else those that have none. A local
/// version such as `+rocm7.2` is a vendor's build, so it is compared only with others of its kind.
std::vector<ListedPackage> with_latest(const Context& context, const env::Environment& environment,
                                       const Request& settings, std::vector<ListedPackage> listing, bool outdated);

} // namespace rwheel::ops
