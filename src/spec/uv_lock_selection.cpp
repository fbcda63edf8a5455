#include "spec/uv_lock.h"

#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// Conflicting extras and groups appear in markers as made-up extras.
std::string conflict_name(std::string_view kind, const PackageName& project, std::string_view name) {
    return fmt::format("{}-{}-{}{}{}", kind, project.to_string().size(), project, name.empty() ? "" : "-", name);
}

class LockWalk {
public:
    LockWalk(const UvLock& lock, const MarkerEnvironment& markers,
             const std::function<bool(const UvLock::Package&)>& stops_at)
        : lock_(lock), markers_(markers), stops_at_(stops_at) {}

    std::vector<const UvLock::Package*> run(const std::vector<ProjectChoice>& choices,
                                            const std::set<PackageName>& root_groups) {
        for (const ProjectChoice& choice : choices) {
            selection_.extra_set.push_back(conflict_name("project", choice.name, ""));
            for (const PackageName& extra : choice.extras) {
                selection_.extra_set.push_back(conflict_name("extra", choice.name, extra.to_string()));
            }
            for (const PackageName& group : choice.groups) {
                selection_.extra_set.push_back(conflict_name("group", choice.name, group.to_string()));
            }
        }
        // One extra may switch another on, which changes what the markers say.
        for (std::size_t known = SIZE_MAX; known != selection_.extra_set.size();) {
            known = selection_.extra_set.size();
            seen_.clear();
            start(choices, root_groups);
            while (!waiting_.empty()) {
                const UvLock::Edge edge = std::move(waiting_.back());
                waiting_.pop_back();
                visit(edge);
            }
        }
        std::vector<const UvLock::Package*> reached;
        for (const auto& [place, extra] : seen_) {
            if (extra.empty()) {
                reached.push_back(&lock_.packages[place]);
            }
        }
        return reached;
    }

private:
    void follow(const std::map<PackageName, std::vector<UvLock::Edge>>& table, const PackageName& key) {
        if (const auto found = table.find(key); found != table.end()) {
            std::ranges::copy(found->second, std::back_inserter(waiting_));
        }
    }

    void start(const std::vector<ProjectChoice>& choices, const std::set<PackageName>& root_groups) {
        std::ranges::for_each(root_groups, [&](const PackageName& it) { follow(lock_.groups, it); });
        for (const ProjectChoice& choice : choices) {
            const UvLock::Package* project = lock_.project(choice.name);
            if (project == nullptr) {
                throw base::bad_input(fmt::format("uv.lock has no project {}", choice.name),
                                      "run `uv lock`, or leave out `--frozen`");
            }
            std::ranges::for_each(choice.groups, [&](const PackageName& it) { follow(project->groups, it); });
            if (choice.with_dependencies) {
                waiting_.push_back({static_cast<std::size_t>(project - lock_.packages.data()),
                                    {choice.extras.begin(), choice.extras.end()}});
            }
        }
    }

    void visit(const UvLock::Edge& edge) {
        const UvLock::Package& package = lock_.packages[edge.to];
        if (!edge.marker.evaluate(markers_, selection_)) {
            return;
        }
        const bool is_new = seen_.emplace(edge.to, "").second;
        if (stops_at_ && stops_at_(package)) {
            return;
        }
        if (is_new) {
            std::ranges::copy(package.dependencies, std::back_inserter(waiting_));
        }
        for (const PackageName& extra : edge.extras) {
            if (seen_.emplace(edge.to, extra.to_string()).second) {
                base::add_once(selection_.extra_set, conflict_name("extra", package.files.name, extra.to_string()));
                follow(package.extras, extra);
            }
        }
    }

    const UvLock& lock_;
    const MarkerEnvironment& markers_;
    const std::function<bool(const UvLock::Package&)>& stops_at_;
    MarkerSelection selection_;
    std::vector<UvLock::Edge> waiting_;
    std::set<std::pair<std::size_t, std::string>> seen_;
};

} // namespace

const UvLock::Package* UvLock::project(const PackageName& name) const {
    const auto found =
        std::ranges::find_if(packages, [&](const Package& it) { return it.files.name == name && !it.folder.empty(); });
    return found == packages.end() ? nullptr : &*found;
}

std::vector<const UvLock::Package*> UvLock::reach(const std::vector<ProjectChoice>& choices,
                                                  const std::set<PackageName>& root_groups,
                                                  const MarkerEnvironment& markers,
                                                  const std::function<bool(const Package&)>& stops_at) const {
    return LockWalk(*this, markers, stops_at).run(choices, root_groups);
}

} // namespace rwheel::spec
