#pragma once

#include "backend/solve/attempt.h"

#include <deque>

namespace rwheel::backend {

/// Looks for a torch that the wanted extensions have wheels for, as a source build takes hours and a compiler. It reads
/// only listings, and goes from the best backend's newest torch down.
class TorchSearch {
public:
    using Lister = std::function<std::vector<Backend>(const Candidate&)>;

    TorchSearch(std::shared_ptr<const Decision> decision, std::vector<spec::PackageName> wanted);

    /// The next that serves all of them, and after those the one that serves most; nothing once there is none.
    std::optional<Attempt> next(const Services& services, const Lister& backends_of);

private:
    void add_series_of(const Backend& backend);
    /// False too if its sources do not answer, which takes it out of the search.
    bool has_wheel(const spec::PackageName& name, const Attempt& attempt, const Services& services);

    std::shared_ptr<const Decision> decision_;
    std::vector<spec::PackageName> wanted_;
    std::size_t next_candidate_ = 0;
    std::deque<Attempt> waiting_;
    std::optional<Attempt> best_partial_;
    int attempts_ = 0;
};

/// The extensions that the request names and that need one particular torch.
std::set<spec::PackageName> requested_extensions(const Inputs& inputs);

/// An index that is named with an extension, and that has a torch of its own making, is where that extension is from.
Goal with_named_builds(const Inputs& inputs, index::Client& client);

} // namespace rwheel::backend
