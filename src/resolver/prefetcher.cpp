#include "resolver/prefetcher.h"

#include "base/text/format.h"

#include <algorithm>
#include <utility>

namespace rwheel::resolver {

Prefetcher::Prefetcher(Projects& projects) : projects_(projects) {}

void Prefetcher::expect(const spec::Requirement& requirement) {
    expected_.push_back(requirement);
}

void Prefetcher::add(const spec::Requirement& requirement, bool only_if_new) {
    const std::string subject = fmt::format("{}[{}]", requirement.name, base::join(requirement.extras, ","));
    const bool is_new = followed_.insert(subject).second;
    if ((only_if_new && !is_new) || !seen_.insert(subject + requirement.specifier.to_string()).second) {
        return;
    }
    Project& project = projects_.get(requirement.name);
    if (!requirement.url.empty() && !project.rules().source) {
        return;
    }
    spec::VersionSet allowed = requirement.specifier.to_set();
    const auto narrow = [&](const std::vector<Edge>& edges) {
        for (const Edge& edge : edges) {
            if (edge.dependency.requirement.name == requirement.name) {
                allowed = allowed.intersection(edge.dependency.requirement.specifier.to_set());
            }
        }
    };
    narrow(projects_.demands());
    narrow(projects_.constraints_on(requirement.name));
    if (!allowed.empty()) {
        const bool deep = is_new && project.follows_dependencies(false);
        waiting_.push_back({&project, std::move(allowed), requirement.extras, deep});
    }
}

bool Prefetcher::advance(Guess& guess) {
    const ResolveContext& context = projects_.context();
    if (guess.wheel == nullptr) {
        if (!guess.project->ready_to_choose(guess.allowed)) {
            return false;
        }
        const auto wheels = guess.project->likely_wheels(guess.allowed, 1);
        if (wheels.empty()) {
            return true;
        }
        guess.wheel = wheels.front();
    }
    if (!context.client.prefetch_metadata(*guess.wheel)) {
        return !guess.deep;
    }
    if (!guess.deep) {
        return true;
    }
    const auto read =
        Release::from(*context.client.metadata(*guess.wheel), std::nullopt, context.problem, context.policy);
    if (const auto* release = std::get_if<Release>(&read)) {
        std::vector<std::optional<spec::PackageName>> parts{std::nullopt};
        parts.insert(parts.end(), guess.extras.begin(), guess.extras.end());
        for (const auto& extra : parts) {
            for (Edge& edge : projects_.edges(*release, extra)) {
                spec::Requirement& next = edge.dependency.requirement;
                if (next.name == release->metadata.name) {
                    next.specifier = spec::SpecifierSet::pin(release->metadata.version);
                }
                if (!edge.dependency.constraint_only) {
                    add(next, true);
                }
            }
        }
    }
    return true;
}

void Prefetcher::wait_until(const std::function<bool()>& ready) {
    while (!ready()) {
        for (const spec::Requirement& requirement : std::exchange(expected_, {})) {
            add(requirement, false);
        }
        std::deque<Guess> still_waiting;
        for (; !waiting_.empty(); waiting_.pop_front()) {
            try {
                if (!advance(waiting_.front())) {
                    still_waiting.push_back(std::move(waiting_.front()));
                }
            } catch (const base::Error& error) {
                // The solver meets any other failure again if the file turns out to matter.
                if (error.kind() == base::ErrorKind::Interrupted) {
                    throw;
                }
            }
        }
        waiting_ = std::move(still_waiting);
        if (!ready()) {
            arrivals_ = projects_.context().client.wait_for_arrival(arrivals_);
        }
    }
}

void Prefetcher::note_attempt(Project& project, const spec::Version& version, const spec::VersionSet& allowed) {
    Attempts& attempts = attempts_[project.name()];
    // Where metadata has no file of its own, a wrong guess costs far more than one small request.
    const bool is_cheap = project.wheel_of(version)->has_metadata_file;
    if (++attempts.count < std::max<std::size_t>(attempts.next_batch_at, is_cheap ? 3 : 5)) {
        return;
    }
    const std::size_t batch =
        is_cheap ? std::min<std::size_t>(4 * attempts.count, 160) : std::min<std::size_t>(attempts.count, 50);
    // The next batch starts before this one is used up, so that the connections never run dry.
    attempts.next_batch_at = attempts.count + (batch / 3);
    auto wheels = project.likely_wheels(allowed, batch);
    // Packages such as boto3 and botocore move in lockstep, so the next versions needed lie below the range.
    const auto older = spec::VersionSet::between({}, spec::VersionSet::Cut::below(version)).without(allowed);
    std::ranges::copy(project.likely_wheels(older, batch - wheels.size()), std::back_inserter(wheels));
    for (const index::File* wheel : wheels) {
        projects_.context().client.prefetch_metadata(*wheel);
    }
}

} // namespace rwheel::resolver
