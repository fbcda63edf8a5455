#pragma once

#include "backend/decide/decision.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace rwheel::backend {

/// One toolkit in the place that a candidate names. It supplies the whole torch set.
struct Backend : Candidate {
    /// The toolkit's label that every member carries, which is empty on PyPI; nothing to accept any.
    std::optional<std::string> label;
    /// Every torch that it is known to have, newest first.
    std::vector<spec::Version> listed;
    /// The torch that it is expected to supply.
    std::optional<spec::Version> torch;
    /// By label, what the toolkits beside it on its index lack of the set.
    std::map<std::string, spec::PackageName> others_lack;
    /// What the catalogue would add to its torch, but its index does not have.
    std::set<spec::PackageName> lacks;
    /// Whether the installed torch is of this backend.
    bool is_installed = false;
    /// Those whose kernels are to be installed.
    std::vector<std::string> targets;

    /// Of a torch from here. One whose version does not tell is taken to be for the hardware; verification will show.
    [[nodiscard]] catalogue::Toolkit toolkit_of(const Decision& decision, const spec::Version& version) const;
    /// For `version` of torch, or else the expected one.
    [[nodiscard]] catalogue::Situation situation(const Decision& decision,
                                                 const std::optional<spec::Version>& version = {}) const;
    /// "amd-stable", or "your indexes".
    [[nodiscard]] std::string name() const { return index ? index->name : "your indexes"; }
};

/// The backends of one candidate, in the order to try them: the newest toolkit that has a complete set first.
/// There is always at least one, so that the resolver can tell what is lacking.
std::vector<Backend> list_backends(const Decision& decision, Candidate candidate, index::Client& client);

/// That of the installed torch, if there is one.
catalogue::Situation installed_situation(const Inputs& inputs);
/// The newest that an adapted repository allows and could have had at its date, as the user's indexes tell.
std::optional<spec::Version> torch_of_repository(const Inputs& inputs, index::Client& client);

} // namespace rwheel::backend
