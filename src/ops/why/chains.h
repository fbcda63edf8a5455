#pragma once

#include "ops/why/claims.h"
#include "ops/why/explanation.h"

namespace rwheel::ops::why {

/// Leads from a package back to the requests for it, in time that grows with the number of claims.
class Chains {
public:
    explicit Chains(const Claims& claims) : claims_(claims) {}

    /// Shortest first. A package's own chains are given once, and none leads through `name` again.
    std::vector<ChainLink> to(const spec::PackageName& name);
    /// Whether `other` is there only for the sake of the package that `to` was called for, as device wheels are.
    [[nodiscard]] bool is_only_for_it(const spec::PackageName& other) const { return !routes_.contains(other); }

private:
    /// The shortest way from a request, or from a package that nothing needs.
    struct Route {
        std::size_t length = 0;
        /// The claim that it starts with; null if there is none.
        const Claim* start = nullptr;
    };

    void find_routes(const spec::PackageName& avoided);
    std::vector<ChainLink> links_to(const spec::PackageName& name, std::size_t depth);

    const Claims& claims_;
    std::map<spec::PackageName, Route> routes_;
    std::set<spec::PackageName> shown_;
    std::set<spec::PackageName> path_;
    /// Those whose chains only lead back into the path.
    std::set<spec::PackageName> circular_;
};

} // namespace rwheel::ops::why
