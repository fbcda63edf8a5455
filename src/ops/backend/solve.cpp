#include "ops/backend/solve.h"

#include "base/text/format.h"
#include "base/text/secrets.h"
#include "ops/backend/advice.h"
#include "ops/backend/failure.h"
#include "ops/backend/hoisting.h"
#include "ops/backend/names.h"
#include "ops/backend/overrule.h"
#include "ops/stopwatch.h"

namespace rwheel::ops {
namespace {

using namespace backend;

Solution announce(const Job& job, Success success) {
    for (const std::string& note : success.solution.resolution.notes) {
        job.context.reporter().note(note);
    }
    for (const std::string& warning : success.solution.resolution.warnings) {
        job.context.reporter().warning(warning);
    }
    report_faults(job, success);
    return std::move(success.solution);
}

/// What the environment is to remember. `replaced` is the requirement that `--retarget` has set aside, if any.
base::Json next_memory(const Job& job, const Choice& choice, const Success& success, const std::string& replaced) {
    const Backend& backend = *success.backend;
    const resolver::ResolvedPackage* torch = success.solution.resolution.find(torch_name());
    Memory memory = job.current.memory;
    memory.retarget = job.may_retarget();
    // A guess at the origin of another tool's torch is not worth remembering.
    if (!torch || (!torch->artifact && memory.torch.empty())) {
        return memory.retarget || job.current.memory.retarget ? memory.to_json() : job.around.state.backend;
    }
    if (torch->artifact) {
        memory.torch = torch->version().to_string();
        memory.index = backend.index ? backend.index->url : "";
    }
    if (torch->artifact || !replaced.empty()) {
        memory.replaced = replaced;
    }
    if (choice.decider != Decider::Hold && (torch->artifact || choice.decider == Decider::GpuOption)) {
        memory.gpu = choice.gpu;
        memory.targets =
            choice.hardware.runtime == success.solution.runtime ? choice.hardware.targets : std::vector<std::string>{};
    }
    return memory.to_json();
}

Solution conclude(const Job& job, const Choice& choice, const Search& search, Success success,
                  const std::string& replaced = {}) {
    success.solution.passed_backends = search.passed_over_for(*success.backend);
    report_choice(job, choice, search, success);
    success.solution.backend = next_memory(job, choice, success, replaced);
    return announce(job, std::move(success));
}

/// The pin or URL of the torch set that `--retarget` may replace; empty if there is none.
std::string replaceable(const Job& job) {
    const Wish& torch = job.wishes.about(torch_name());
    return base::redacted(torch.is_exact() ? torch.text : job.wishes.build_pin ? job.wishes.build_pin->text : "");
}

void report_retargeting(const Job& job, const spec::Version& torch) {
    job.context.reporter().warning(fmt::format("`{}` cannot serve this machine, so torch {} takes its place, as "
                                               "`--retarget` allows",
                                               replaceable(job), torch));
}

/// A pin that has been replaced before is replaced in the same way, without a search.
std::optional<Solution> repeat_retargeting(const Job& job, resolver::SourceReader& sources) {
    const Current& current = job.current;
    if (!job.may_retarget() || !current.torch || current.memory.replaced.empty() ||
        current.memory.replaced != replaceable(job)) {
        return std::nullopt;
    }
    const Job pinned = job.with(retargeted(job, current.torch->version()));
    const Job spared = job.with(sparing(pinned, [&](const auto& name) { return job.catalogue.is_exclusive(name); }));
    Choice choice = choose_by_hardware(spared);
    choice.steps = {{current.origin(), true}};
    Search search(sources);
    auto success =
        current.check(job.catalogue, choice.hardware, job.system) ? std::nullopt : search.run(spared, choice);
    if (!success) {
        return std::nullopt;
    }
    report_retargeting(job, current.torch->version());
    return conclude(job, choice, search, std::move(*success), replaceable(job));
}

/// After a failure: installs the nearest build if the user has consented, and otherwise names it.
Solution retarget_or_fail(const Job& job, const Choice& choice, const Search& failed, resolver::SourceReader& sources) {
    const bool is_outage = !failed.outages().empty() && choice.refused.empty();
    const bool has_say = !replaceable(job).empty() || !choice.refused.empty();
    Search search(sources);
    auto nearest = has_say && !is_outage && choice.decider != Decider::Hold ? find_nearest(job, search) : std::nullopt;
    if (nearest && job.may_retarget()) {
        report_retargeting(job, nearest->torch);
        return conclude(job, nearest->choice, search, std::move(nearest->success), replaceable(job));
    }
    throw_failure(job, choice, failed, nearest);
}

Solution solve_on_backend(const Job& job, const Choice& choice, resolver::SourceReader& sources) {
    const auto is_in_set = [&](const spec::PackageName& name) { return job.catalogue.is_exclusive(name); };
    const Job actual = job.with(choice.keeps_installed ? sparing(job, is_in_set) : job.request);
    Search search(sources);
    auto success = search.run(actual, choice);
    return success ? conclude(actual, choice, search, std::move(*success))
                   : retarget_or_fail(job, choice, search, sources);
}

Solution solve_job(const Job& job, resolver::SourceReader& sources) {
    auto plain = job.wishes.requires_torch_set ? std::nullopt : attempt_without_backend(job, sources);
    if (plain && !plain->solution.resolution.find(torch_name())) {
        return announce(job, std::move(*plain));
    }
    if (auto solution = repeat_retargeting(job, sources)) {
        return std::move(*solution);
    }
    const Choice choice = choose(job);
    if (plain && choice.steps.front().stay) {
        return announce(job, std::move(*plain));
    }
    return solve_on_backend(job, choice, sources);
}

} // namespace

Solution solve(const Context& context, const Request& request, const EnvironmentState& surroundings,
               resolver::SourceReader& sources) {
    Request whole = request;
    std::set<spec::PackageName> hoisted;
    while (true) {
        Job job(context, whole, surroundings);
        job.hoisted = hoisted;
        try {
            return solve_job(job.with(under_holds(job)), sources);
        } catch (UrlsFound& found) {
            hoisted.insert(found.dependent);
            std::ranges::move(found.lines, std::back_inserter(whole.wanted.requirements));
        }
    }
}

Solution solve_as_step(const Context& context, const Request& request, const EnvironmentState& surroundings,
                       resolver::SourceReader& sources) {
    const Stopwatch stopwatch;
    context.reporter().activity("Resolving");
    Solution solution = solve(context, request, surroundings, sources);
    refuse_unsupported(request.unsupported, solution.resolution);
    context.reporter().step(
        fmt::format("Resolved {} in {}", base::counted(solution.resolution.packages.size(), "package"), stopwatch));
    return solution;
}

} // namespace rwheel::ops
