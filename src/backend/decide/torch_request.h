#pragma once

#include "backend/request.h"

namespace rwheel::backend {

struct Inputs;

/// All that a request says of one package.
struct PackageRequest {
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
struct TorchRequest {
    /// The user's indexes, without the vendors'.
    resolver::Indexes users;
    /// The vendors' indexes that an option or a URL names.
    std::vector<gpu::VendorIndex> named;
    /// Whether only index lines in files name those, as a plug-in's may in passing.
    bool named_in_files = true;
    std::map<spec::PackageName, PackageRequest> packages;
    /// The targets of `device-*` extras.
    std::vector<std::string> device_targets;
    bool requires_torch_set = false;
    /// Whether a URL or a lock names a file of torch that is on no vendor's host.
    bool names_other_file = false;

    /// A member of the set that is pinned to one build, as `torch==2.9.1+rocm6.3` is.
    std::optional<PackageRequest> build_pin;

    static TorchRequest read(const Inputs& inputs);

    /// An empty one if the request does not name the package.
    [[nodiscard]] const PackageRequest& about(const spec::PackageName& name) const;
    /// Whether that file's version names no toolkit either, so that nothing ties it to a vendor's index.
    [[nodiscard]] bool names_unlabelled_file() const;
    [[nodiscard]] bool mentions_backend() const { return !named.empty() || build_pin; }
    /// Whether it asks for the torch set together with an index, a URL or a local version.
    [[nodiscard]] bool names_backend() const { return requires_torch_set && mentions_backend(); }
};

/// See `TorchRequest::users`.
resolver::Indexes users_indexes(const catalogue::Catalogue& catalogue, const Options& options);

/// Its own name, or the one in the name of the archive that it points to.
std::optional<spec::PackageName> name_of(const spec::UserRequirement& requirement);

} // namespace rwheel::backend
