#pragma once

#include "ops/backend/choice.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::ops::backend {

/// One index and one toolkit, which supply the whole torch set.
struct Backend {
    /// Nothing for the user's own indexes.
    std::optional<gpu::VendorIndex> index;
    /// The toolkit's label that every member carries, which is empty on PyPI; nothing to accept any.
    std::optional<std::string> label;
    /// The torch that it is expected to supply.
    std::optional<spec::Version> torch;
    /// Every torch that it is known to have.
    std::vector<spec::Version> listed;
    /// By label, what the toolkits beside it on its index lack of the set.
    std::map<std::string, spec::PackageName> others_lack;
    /// Whether the installed torch is of this backend.
    bool is_current = false;
    /// Whether the installed torch itself is to stay.
    bool keeps_torch = false;
    /// Those whose kernels are to be installed.
    std::vector<std::string> targets;

    [[nodiscard]] gpu::Toolkit toolkit_of(const Job& job, const spec::Version& version) const;
    /// For `version` of torch, or else the expected one.
    [[nodiscard]] gpu::Situation situation(const Job& job, const std::optional<spec::Version>& version = {}) const;
    /// "amd-stable", or "your indexes".
    [[nodiscard]] std::string name() const;
};

/// The backends of one step, in the order to try them: the newest toolkit that has a complete set first.
/// There is always at least one, so that the resolver can tell what is lacking.
std::vector<Backend> backends_at(const Job& job, const Choice& choice, const Step& step);

/// That of the installed torch, if there is one.
gpu::Situation installed_situation(const Job& job);

/// Why the index cannot be reached, if it cannot.
std::optional<base::Error> outage(const Job& job, const gpu::VendorIndex& index);

} // namespace rwheel::ops::backend
