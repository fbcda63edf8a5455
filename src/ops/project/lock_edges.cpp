#include "ops/project/lock_edges.h"

#include "base/lists.h"
#include "ops/project/asks.h"
#include "ops/workspace/extras.h"
#include "ops/workspace/project_sources.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

class EdgeAudit {
public:
    EdgeAudit(const spec::UvLock& lock, const spec::PackageName& project, const std::vector<spec::UvSource>& sources,
              const LockInputs& inputs)
        : lock_(lock), project_(project), sources_(sources), inputs_(inputs) {}

    [[nodiscard]] std::string first_difference(const std::vector<spec::Requirement>& needs,
                                               const std::vector<spec::PackageName>& extras,
                                               const std::vector<spec::UvLock::Edge>& edges) const {
        for (const spec::Requirement& need : needs) {
            const bool is_overridden =
                std::ranges::count(inputs_.settings.goal.overrides, need.name, &spec::UserRequirement::name) > 0;
            if (need.name != project_ && !is_overridden && need.marker.applies(inputs_.here, extras) &&
                std::ranges::none_of(edges, [&](const spec::UvLock::Edge& it) { return meets(it, need); })) {
                return need.name.to_string();
            }
        }
        for (const spec::UvLock::Edge& edge : edges) {
            const spec::PackageName& name = lock_.packages[edge.to].files.name;
            if (name != project_ && std::ranges::count(needs, name, &spec::Requirement::name) == 0) {
                return name.to_string();
            }
        }
        return "";
    }

private:
    [[nodiscard]] bool meets(const spec::UvLock::Edge& edge, const spec::Requirement& need) const {
        const spec::UvLock::Package& package = lock_.packages[edge.to];
        const auto is_followed = [&](const spec::PackageName& extra) { return base::has(edge.extras, extra); };
        // The markers of conflicting extras cannot be judged without a choice of them.
        const bool applies = !edge.marker.extras_named().empty() || edge.marker.evaluate(inputs_.here);
        return package.files.name == need.name && applies && std::ranges::all_of(need.extras, is_followed) &&
               is_from_its_source(package, need) &&
               (package.files.index.empty() || need.specifier.contains(*package.files.version));
    }

    [[nodiscard]] bool is_from_its_source(const spec::UvLock::Package& package, const spec::Requirement& need) const {
        const auto is_it = [&](const spec::UvSource& source) {
            if (!source.index_url.empty()) {
                return !source.index_url.starts_with("http") ||
                       url_key(source.index_url) == url_key(package.files.index);
            }
            if (const auto folder = folder_of(source.direct); folder || !source.direct) {
                return folder ? *folder == package.folder : !package.folder.empty();
            }
            return package.files.direct && url_key(source.direct->url) == url_key(package.files.direct->url);
        };
        std::vector<spec::UvSource> own = sources_;
        std::erase_if(
            own, [&](const spec::UvSource& it) { return it.name != need.name || !it.marker.evaluate(inputs_.here); });
        const auto is_for_a_part = [](const spec::UvSource& it) { return !it.extra.empty() || !it.group.empty(); };
        return std::ranges::any_of(own, is_it) ||
               (std::ranges::all_of(own, is_for_a_part) && need.url.empty() != package.files.index.empty());
    }

    const spec::UvLock& lock_;
    const spec::PackageName& project_;
    const std::vector<spec::UvSource>& sources_;
    const LockInputs& inputs_;
};

} // namespace

bool has_only_edges(const spec::UvLock::Package& locked) {
    return locked.metadata.is_null() &&
           !(locked.dependencies.empty() && locked.extras.empty() && locked.groups.empty());
}

std::string first_unlocked_need(const spec::UvLock& lock, const spec::UvLock::Package& locked,
                                const spec::PyProject& file, const spec::CoreMetadata& stated,
                                const std::vector<spec::UvSource>& sources, const LockInputs& inputs) {
    const EdgeAudit audit(lock, stated.name, sources, inputs);
    const std::vector<spec::Requirement> needs = needs_of(file, stated, inputs.settings);
    std::vector<spec::Requirement> always = needs;
    std::erase_if(always, [&](const spec::Requirement& it) {
        return !it.marker.extras_named().empty() && !it.marker.evaluate(inputs.here);
    });
    std::string other = audit.first_difference(always, {}, locked.dependencies);
    const auto edges_of = [](const auto& parts, const spec::PackageName& part) {
        return parts.contains(part) ? parts.at(part) : std::vector<spec::UvLock::Edge>();
    };
    for (const spec::PackageName& extra : stated.extras) {
        const auto extras = with_implied_extras({extra}, stated, inputs.here);
        std::vector<spec::UvLock::Edge> edges = locked.dependencies;
        for (const spec::PackageName& each : extras) {
            std::ranges::move(edges_of(locked.extras, each), std::back_inserter(edges));
        }
        other = other.empty() ? audit.first_difference(needs, extras, edges) : other;
    }
    for (const spec::PackageName& group : groups_in(file)) {
        other =
            other.empty() ? audit.first_difference(group_of(file, group), {}, edges_of(locked.groups, group)) : other;
    }
    return other;
}

} // namespace rwheel::ops
