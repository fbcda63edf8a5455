#include "ops/backend/overrule.h"

#include "base/text/format.h"
#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

void spare(resolver::NameSet& set, const Job& job, const std::function<bool(const spec::PackageName&)>& is_kept) {
    if (std::exchange(set.all, false)) {
        for (const env::Distribution& distribution : job.around.installed.distributions) {
            set.names.insert(distribution.name());
        }
    }
    std::erase_if(set.names, is_kept);
}

bool is_met(const Wish& wish, const spec::Version& installed) {
    return wish.by_url ? wish.pin == installed : wish.specifier.contains(installed);
}

void note_kept(const Job& job, const env::Distribution& held) {
    job.context.reporter().note(fmt::format("keeping {}, which is held; `rwheel unhold` releases it", held));
}

} // namespace

Request sparing(const Job& job, const std::function<bool(const spec::PackageName&)>& is_kept) {
    Request request = job.request;
    bool asks_for_more = false;
    for (const spec::UserRequirement& line : request.wanted.requirements) {
        const auto name = name_of(line);
        asks_for_more = asks_for_more || !name || !is_kept(*name);
        if (name && request.upgrade_requested) {
            request.upgrade.names.insert(*name);
        }
    }
    request.upgrade_requested = false;
    // A step that asks only for what is kept has nothing to do, and must not churn their dependencies.
    if (!asks_for_more) {
        request.upgrade.all = request.reinstall.all = false;
    }
    spare(request.upgrade, job, is_kept);
    spare(request.reinstall, job, is_kept);
    return request;
}

Request under_holds(const Job& job) {
    if (job.around.state.holds.empty()) {
        return job.request;
    }
    Request request = sparing(job, [&](const spec::PackageName& name) { return job.is_held(name); });
    for (const spec::PackageName& name : job.around.state.holds) {
        if (request.exact && job.is_held(name) && !job.wishes.about(name).required) {
            note_kept(job, *job.around.installed.find(name));
        }
    }
    for (const auto& [name, wish] : job.wishes.packages) {
        if (!wish.required || !job.is_held(name)) {
            continue;
        }
        const env::Distribution& held = *job.around.installed.find(name);
        const bool in_set = job.catalogue.is_exclusive(name);
        const bool yields =
            in_set && (wish.is_exact() ? job.may_retarget() : job.wishes.names_backend() || job.may_retarget());
        const bool met = is_met(wish, held.version());
        if (!met && !yields) {
            throw base::not_found(
                fmt::format("`{}` cannot be met, because {} is held", wish.text, held),
                fmt::format("release the hold with `rwheel unhold`{}",
                            in_set ? ", or add `--retarget` to keep the held build in its place" : ""));
        }
        if (met) {
            note_kept(job, held);
        } else {
            job.context.reporter().warning(fmt::format(
                "keeping {} in place of `{}`, because it is held; `rwheel unhold` releases it", held, wish.text));
        }
        for (auto* lines : {&request.wanted.requirements, &request.wanted.constraints}) {
            for (spec::UserRequirement& line : *lines) {
                if (name_of(line) == name && (!met || line.source)) {
                    line = {.name = name, .extras = line.extras, .marker = line.marker, .origin = line.origin};
                }
            }
        }
    }
    return request;
}

} // namespace rwheel::ops::backend
