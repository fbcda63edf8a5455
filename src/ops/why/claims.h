#pragma once

#include "catalogue/catalogue.h"
#include "env/packages/installed.h"
#include "env/state.h"

#include <map>
#include <string>
#include <vector>

namespace rwheel::ops::why {

/// One party's word on a package.
struct Claim {
    enum class Kind {
        Request,     ///< The user asked for it.
        Requirement, ///< An installed package needs it.
        Limit,       ///< It bounds the version, but is no cause for the package to be there.
        Dormant,     ///< It would need it under an extra that nobody asked for, or on another system.
    };

    Kind kind = Kind::Requirement;
    /// Null where the user or rwheel speaks.
    const env::Distribution* from = nullptr;
    /// With its extras, specifier and marker.
    std::string requirement;
    spec::SpecifierSet specifier;
    /// Where the user wrote it, or why rwheel added it.
    std::string reason;
    /// Whether it is what a repair has learned, or what the catalogue knows.
    bool is_bound = false;

    /// "torchvision 0.28.0 requires torch==2.13.0".
    [[nodiscard]] std::string to_string() const;
};

using Claims = std::map<spec::PackageName, std::vector<Claim>>;

/// From installed metadata, and from what rwheel remembers where it did the installing.
Claims collect_claims(const env::Installed& installed, const env::State& state, const spec::Target& target,
                      const catalogue::Catalogue& catalogue);

} // namespace rwheel::ops::why
