#pragma once

#include "resolver/projects.h"

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace rwheel::resolver {

/// Runs ahead of the solver along the versions that it will most likely choose, so that a resolution takes about as
/// many round trips as the graph is deep. It works while the solver waits, on the same thread, and only starts
/// requests: a wrong guess costs a request and changes no answer.
class Prefetcher {
public:
    explicit Prefetcher(Projects& projects);

    /// The solver has met this requirement.
    void expect(const spec::Requirement& requirement);
    /// The solver is about to read one more version's metadata. Once several have failed, this fetches ever larger
    /// batches of the next ones.
    void note_attempt(Project& project, const spec::Version& version, const spec::VersionSet& allowed);
    void wait_until(const std::function<bool()>& ready);

private:
    struct Guess {
        Project* project;
        spec::VersionSet allowed;
        std::vector<spec::PackageName> extras;
        /// Whether to go on to its dependencies.
        bool deep;
        const index::File* wheel = nullptr;
    };

    struct Attempts {
        std::size_t count = 0;
        std::size_t next_batch_at = 0;
    };

    void add(const spec::Requirement& requirement, bool only_if_new);
    /// False while it waits for a reply.
    bool advance(Guess& guess);

    Projects& projects_;
    /// Looked at only once the solver has to wait, which it never does if all is installed.
    std::vector<spec::Requirement> expected_;
    std::deque<Guess> waiting_;
    std::set<std::string> followed_;
    std::set<std::string> seen_;
    std::map<spec::PackageName, Attempts> attempts_;
    std::uint64_t arrivals_ = 0;
};

} // namespace rwheel::resolver
