#pragma once

#include "gpu/vendor_index.h"
#include "ops/request.h"
#include "spec/target.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// All that a request says of one package.
struct Wish {
    spec::SpecifierSet specifier;
    /// From `==`, or from the name of the file that a URL names.
    std::optional<spec::Version> pin;
    bool by_url = false;
    /// False if it is only constrained.
    bool required = false;
    /// The line that says most about it.
    std::string text;

    [[nodiscard]] bool is_exact() const { return pin || by_url; }
};

/// A request, read for what it says about the backend.
struct Wishes {
    /// The user's indexes, without the vendors'.
    resolver::Indexes users;
    /// The vendors' indexes that an option or a URL names.
    std::vector<gpu::VendorIndex> named;
    std::map<spec::PackageName, Wish> packages;
    /// The targets of `device-*` extras.
    std::vector<std::string> device_targets;
    bool requires_torch_set = false;
    /// Whether a URL or a lock names a file of torch that is on no vendor's host.
    bool names_other_file = false;

    /// A member of the set that is pinned to one build, as `torch==2.9.1+rocm6.3` is.
    std::optional<Wish> build_pin;

    static Wishes read(const gpu::Catalogue& catalogue, const Request& request, const spec::Target& target);

    /// An empty wish if the request does not name the package.
    [[nodiscard]] const Wish& about(const spec::PackageName& name) const;
    /// Whether that file has no local version either, which makes it PyPI's build wherever it lies.
    [[nodiscard]] bool names_default_build() const;
    /// Whether it asks for the torch set together with an index, a URL or a local version.
    [[nodiscard]] bool names_backend() const { return requires_torch_set && (!named.empty() || build_pin); }
};

/// Its own name, or the one in the name of the archive that it points to.
std::optional<spec::PackageName> name_of(const spec::UserRequirement& requirement);
index::Location location_of(const gpu::VendorIndex& index);

} // namespace rwheel::ops::backend
