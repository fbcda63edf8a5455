#pragma once

#include "base/text/json.h"
#include "ops/request.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// Why a build was chosen, recorded while deciding so that `why` needs no index. It is `Provenance::choice`.
struct ChoiceRecord {
    struct PassedOver {
        /// Newest first.
        std::vector<std::string> versions;
        std::string reason;
    };

    /// A requirement that rwheel added to what metadata and the user say.
    struct AddedNeed {
        /// Empty if no package asks.
        std::string from;
        std::string requirement;
        std::string reason;
        /// Whether it only limits the version, and is no cause for the package to be there.
        bool limit_only = false;
    };

    std::string url;
    std::string index;
    std::string index_reason;
    std::vector<std::string> extras;
    std::vector<AddedNeed> added;
    std::vector<PassedOver> passed_over;
    /// Only torch has these.
    std::vector<PassedBackend> passed_backends;
    bool index_is_flat = false;
    /// Those of which its file had to have one.
    std::vector<spec::FileHash> hashes;
    /// A repository's limits that have given way to this release; see `resolver::Adaptation`.
    std::vector<std::string> given_up;
    /// The version that has given way to this one for lack of kernels; may be empty.
    std::string without_kernels;

    static ChoiceRecord of(const resolver::ResolvedPackage& package, const Solution& solution);
    static ChoiceRecord from_json(const base::Json& json);
    [[nodiscard]] ChoiceRecord with_passed_over(const resolver::ResolvedPackage& package) &&;
    [[nodiscard]] base::Json to_json() const;
};

/// Empty if rwheel did not install that version.
ChoiceRecord choice_of(const env::Distribution& distribution, const env::State& state);

} // namespace rwheel::ops
