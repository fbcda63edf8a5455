#include "ops/repair/kernel_search.h"

#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "gpu/gpu_spec.h"
#include "gpu/hardware.h"
#include "ops/build/toolchain.h"
#include "ops/change/solve.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using gpu::KernelFit;
using resolver::ResolvedPackage;

/// A release, or one file of it, that has no kernels for the card.
struct Misfit {
    spec::PackageName name;
    spec::Version version;
    KernelFit fit;
    /// Empty for the installed copy.
    std::string url;
};

bool is_stored(const Context& context, const index::File& file) {
    return !file.url.starts_with("file:") && context.client().size_of(file, false).is_at_hand;
}

wheel::GpuCode fetch_code(const Context& context, const resolver::Artifact& artifact) {
    return wheel::gpu_code_of(context.client().fetch_wheels({{*artifact.file, artifact.allowed_hashes}}).front());
}

class KernelSearch {
public:
    /// `code` is that of the wheels which `solution` installs, as far as it is known.
    KernelSearch(Installation& installation, Solution solution, env::CodeByName code)
        : installation_(installation), context_(installation.place.context), catalogue_(context_.catalogue()),
          quiet_(context_.reporting_to(silent_)), request_(installation.request), solution_(std::move(solution)),
          code_(std::move(code)) {
        const auto has_kernels = [](const auto& it) { return !gpu::kernels_in(it.second).empty(); };
        if (!request_.goal.broken.empty() || std::ranges::any_of(code_, has_kernels)) {
            cards_ = cards_for(context_, solution_.situation, request_.goal.gpu)();
        }
    }

    [[nodiscard]] bool has_misfit() const {
        return !cards_.empty() && std::ranges::any_of(solution_.resolution.packages, [&](const ResolvedPackage& it) {
            return misfit_in(it.name(), solution_).has_value();
        });
    }

    /// Each of these is false if it has found nothing better.
    bool among_wheels() {
        return for_each_misfit([&](const Misfit& it) { return try_wheels(it); });
    }
    bool among_sources() {
        return for_each_misfit([&](const Misfit& it) { return try_source(it); });
    }

    [[nodiscard]] const Request& request() const { return request_; }
    [[nodiscard]] const Solution& solution() const { return solution_; }

    /// Whether each package that was moved has kernels for the card now, and is sound.
    [[nodiscard]] bool is_borne_out(const env::CodeByName& built, const env::Verdict& verdict) {
        for (const auto& [name, code] : built) {
            code_.insert_or_assign(name, code);
        }
        return !verdict.must_roll_back() && std::ranges::all_of(cured_, [&](const Misfit& it) {
            return verdict.failure_of(it.name) == nullptr &&
                   fit_of(it.name, solution_).kind != KernelFit::Kind::OtherCards &&
                   (is_of_torch(it) || fit_of(it.name, solution_).kind == KernelFit::Kind::Served);
        });
    }

    void tell() const {
        for (const Misfit& it : cured_) {
            const ResolvedPackage& now = *solution_.resolution.find(it.name);
            const std::string cure = !now.artifact ? fmt::format("{} stays", now.version())
                                     : !now.artifact->is_wheel()
                                         ? fmt::format("{} is built for the card", now.version())
                                     : now.version() != it.version ? fmt::format("{} takes its place", now.version())
                                                                   : "another file of it takes its place";
            context_.reporter().note(fmt::format("{} {} {}, so {}", it.name, it.version, it.fit.text, cure));
        }
        for (const backend::Message& message : solution_.messages) {
            if (message.is_warning) {
                report(message, context_.reporter());
            }
        }
    }

private:
    template <typename Try>
    bool for_each_misfit(Try attempt) {
        std::vector<spec::PackageName> names;
        std::ranges::transform(solution_.resolution.packages, std::back_inserter(names), &ResolvedPackage::name);
        // All else may follow torch.
        std::ranges::stable_partition(names, [](const spec::PackageName& it) { return it == env::torch_name(); });
        for (const spec::PackageName& name : cards_.empty() ? decltype(names)() : names) {
            if (const auto misfit = misfit_in(name, solution_); misfit && attempt(*misfit)) {
                cured_.push_back(*misfit);
            }
        }
        return !cured_.empty();
    }

    [[nodiscard]] bool is_of_torch(const Misfit& it) const { return catalogue_.is_exclusive(it.name); }

    [[nodiscard]] KernelFit fit_of(const spec::PackageName& name, const Solution& solution) const {
        const ResolvedPackage* package = solution.resolution.find(name);
        if (package == nullptr || !gpu::answers_for_kernels(catalogue_, name, package->version())) {
            return {};
        }
        if (!package->artifact) {
            return KernelFit::of(catalogue_, env::own_code_of(catalogue_, *installation_.place.installed.find(name)),
                                 cards_);
        }
        const auto code = code_.find(name);
        const catalogue::GpuUse use = catalogue_.gpu_use_of(name, package->version());
        return code == code_.end() ? KernelFit()
                                   : KernelFit::of(catalogue_, gpu::own_code(catalogue_, use, code->second), cards_);
    }

    /// Only what is being installed from an index, or is to be mended, may be moved.
    [[nodiscard]] std::optional<Misfit> misfit_in(const spec::PackageName& name, const Solution& solution) const {
        const ResolvedPackage* package = solution.resolution.find(name);
        if (package == nullptr || (package->artifact ? package->artifact->direct || !package->artifact->is_wheel()
                                                     : !request_.goal.broken.contains(name))) {
            return std::nullopt;
        }
        Misfit misfit{name, package->version(), fit_of(name, solution),
                      package->artifact ? package->artifact->file->url : ""};
        // A torch for another vendor is the user's wish, and a vendor is seldom dropped.
        const bool is_hopeless =
            misfit.fit.kind == KernelFit::Kind::OtherVendor && (!package->requested || is_of_torch(misfit));
        return misfit.fit.lacks_kernels() && !is_hopeless ? std::optional(std::move(misfit)) : std::nullopt;
    }

    /// The longer the search, the more goes with each file: first its series, and then its major version.
    void rule_out(const Misfit& misfit, int failures, const Solution& solution, Request& request) const {
        Goal& goal = request.goal;
        const catalogue::Situation& build = solution.situation;
        if (is_of_torch(misfit) && build.toolkit) {
            goal.shunned_torch.push_back(
                {{{build.runtime}, spec::SpecifierSet::pin(*build.toolkit)},
                 fmt::format("is built for {} {}, whose {} {} {}", runtime_title(build.runtime), *build.toolkit,
                             misfit.name, misfit.version, misfit.fit.text)});
            // The next backend may be on another index, unless the request names one.
            const bool is_free = misfit.url.empty() || (solution.torch && !solution.torch->index);
            goal.gpu = goal.gpu.empty() && is_free ? gpu::GpuSpec().to_string() : goal.gpu;
        }
        if (misfit.url.empty()) {
            goal.reinstall.names.insert(misfit.name);
            return;
        }
        goal.exclusions.push_back(
            {misfit.name, spec::SpecifierSet::pin(misfit.version), misfit.fit.text, {}, misfit.url});
        if (failures >= 3) {
            const std::string start = failures >= 5 && misfit.version.release_at(0) > 0
                                          ? std::to_string(misfit.version.release_at(0))
                                          : misfit.version.series().to_string();
            goal.exclusions.push_back(
                {misfit.name,
                 *spec::SpecifierSet::parse(fmt::format("=={}.*,<{}", start, misfit.version.without_local())),
                 fmt::format("was not tried, as {} {}", misfit.version, misfit.fit.text)});
        }
    }

    /// Nothing if there is none that keeps all that `solution_` does.
    std::optional<Solution> solve_for(const Request& request, const Misfit& misfit) {
        EnvironmentState environment = installation_.environment();
        for (const ResolvedPackage& package : solution_.resolution.packages) {
            const spec::PackageName& name = package.name();
            if (name == env::torch_name() && !is_of_torch(misfit)) {
                environment.constraints.push_back(
                    {{.name = name, .specifier = spec::SpecifierSet::pin(package.version())},
                     Asker::Repair,
                     "a repair has chosen it"});
            } else if (name != misfit.name && !is_of_torch(misfit)) {
                environment.preferences.emplace(name, package.version());
            }
        }
        try {
            Solution next = solve(quiet_, request, environment, installation_.sources);
            const resolver::Resolution& before = solution_.resolution;
            const bool costs_more = next.resolution.concessions.size() > before.concessions.size() ||
                                    next.resolution.unmet.size() > before.unmet.size() ||
                                    next.situation.runtime != solution_.situation.runtime;
            return costs_more || next.resolution.find(misfit.name) == nullptr ? std::nullopt
                                                                              : std::optional(std::move(next));
        } catch (const base::Error& error) {
            return give_up(misfit, error);
        }
    }

    std::nullopt_t give_up(const Misfit& misfit, const base::Error& error) const {
        base::throw_if_interrupted();
        if (error.kind() == base::ErrorKind::Network) {
            context_.note_outage();
        }
        context_.reporter().detail(fmt::format("no other file of {} will do: {}", misfit.name, error.message()));
        return std::nullopt;
    }

    /// Nothing if that would take a download which a plan must not make.
    std::optional<wheel::GpuCode> read(const ResolvedPackage& package) {
        const index::File& file = *package.artifact->file;
        if (installation_.place.options.dry_run && !is_stored(context_, file)) {
            return std::nullopt;
        }
        const index::FileSize size = context_.client().size_of(file, true);
        context_.reporter().step(
            fmt::format("Looking for kernels in {} {}{}", package.name(), package.version(),
                        size.is_at_hand || !size.bytes ? "" : fmt::format(" ({})", base::format_bytes(*size.bytes))));
        return fetch_code(context_, *package.artifact);
    }

    bool try_wheels(const Misfit& first) try {
        const int most_files = first.fit.kind == KernelFit::Kind::OtherVendor ? 1 : is_of_torch(first) ? 3 : 8;
        Request request = request_;
        if (!request.options.formats.allows_wheel(first.name)) {
            return false;
        }
        request.options.formats.only_binary(first.name.to_string());
        const env::CodeByName known = code_;
        std::optional<Solution> next = solution_;
        std::optional<Misfit> misfit = first;
        for (int failures = 1; misfit && failures <= most_files; ++failures) {
            rule_out(*misfit, failures, *next, request);
            if (next = solve_for(request, first); !next) {
                break;
            }
            const ResolvedPackage& package = *next->resolution.find(first.name);
            // What is known of the others is of their earlier files.
            std::erase_if(code_, [&](const auto& it) { return is_of_torch(first) || it.first == first.name; });
            const auto code = package.artifact ? read(package) : wheel::GpuCode();
            code_.emplace(first.name, code.value_or(wheel::GpuCode()));
            const KernelFit::Kind kind = fit_of(first.name, *next).kind;
            // AMD's torch has its kernels in other wheels.
            if (!code || kind == KernelFit::Kind::Served || (is_of_torch(first) && kind == KernelFit::Kind::Unknown)) {
                request_ = std::move(request);
                solution_ = std::move(*next);
                return true;
            }
            misfit = package.artifact ? misfit_in(first.name, *next) : std::nullopt;
        }
        code_ = known;
        return false;
    } catch (const base::Error& error) {
        give_up(first, error);
        return false;
    }

    bool try_source(const Misfit& misfit) {
        const auto runtime = gpu::runtime_of_target(catalogue_, cards_.front());
        Request request = request_;
        if (is_of_torch(misfit) || misfit.fit.kind == KernelFit::Kind::OtherVendor ||
            !request.options.formats.allows_source(misfit.name) || !missing_gpu_compiler(runtime.value(), {}).empty()) {
            return false;
        }
        request.options.formats.no_binary(misfit.name.to_string());
        request.goal.reinstall.names.insert(misfit.name);
        request.goal.constraints.push_back(
            {{.name = misfit.name, .specifier = spec::SpecifierSet::pin(misfit.version.without_local())},
             Asker::Repair,
             "a repair has chosen it"});
        auto next = solve_for(request, misfit);
        if (next) {
            request_ = std::move(request);
            solution_ = std::move(*next);
        }
        return next.has_value();
    }

    Installation& installation_;
    const Context& context_;
    const catalogue::Catalogue& catalogue_;
    base::Reporter silent_;
    Context quiet_;
    Request request_;
    Solution solution_;
    env::CodeByName code_;
    std::vector<std::string> cards_;
    std::vector<Misfit> cured_;
};

bool may_seek_kernels(const Installation& installation) {
    return installation.may_repair() && installation.verification != VerifyMode::Off &&
           installation.verification != VerifyMode::Warn;
}

/// Leaves `trial` as it was if what has been found fails.
std::optional<env::Verdict> try_out(Installation& installation, KernelSearch& search, std::unique_ptr<Trial>& trial) {
    const Context& context = installation.place.context;
    Solution first = trial->solution();
    const auto place = [&](Solution solution) {
        if (const std::unique_ptr<Trial> last = std::move(trial)) {
            last->roll_back();
        }
        trial = std::make_unique<Trial>(installation, std::move(solution), context);
    };
    try {
        place(search.solution());
        if (env::Verdict verdict = trial->verify(); search.is_borne_out(trial->gpu_code(), verdict)) {
            installation.request = search.request();
            search.tell();
            return verdict;
        }
        context.reporter().note("what was tried in place of the files without kernels is no better");
    } catch (const base::Error& error) {
        using enum base::ErrorKind;
        if (error.kind() != BadInput && error.kind() != NotFound && error.kind() != Network) {
            throw;
        }
        context.reporter().note("no build with kernels for the card could be had: " + error.message());
    }
    place(std::move(first));
    return std::nullopt;
}

} // namespace

env::Verdict verify_with_kernels(Installation& installation, std::unique_ptr<Trial>& trial) {
    std::optional<env::Verdict> verdict;
    for (const auto way : {&KernelSearch::among_wheels, &KernelSearch::among_sources}) {
        if (!may_seek_kernels(installation)) {
            break;
        }
        KernelSearch search(installation, trial->solution(), trial->gpu_code());
        bool has_found = false;
        if (search.has_misfit()) {
            // It may have to read the release that the trial has replaced.
            trial->while_reverted([&] { has_found = (search.*way)(); });
        }
        verdict = has_found ? try_out(installation, search, trial) : std::move(verdict);
    }
    return verdict ? std::move(*verdict) : trial->verify();
}

Solution without_known_lack_of_kernels(Installation& installation, Solution solution) {
    const Context& context = installation.place.context;
    if (!may_seek_kernels(installation)) {
        return solution;
    }
    env::CodeByName code;
    for (const ResolvedPackage& it : solution.resolution.packages) {
        if (it.artifact && it.artifact->is_wheel() && !it.artifact->direct &&
            !it.artifact->file->filename.ends_with("-any.whl") &&
            gpu::answers_for_kernels(context.catalogue(), it.name(), it.version())) {
            if (is_stored(context, *it.artifact->file)) {
                code.emplace(it.name(), fetch_code(context, *it.artifact));
            }
        }
    }
    KernelSearch search(installation, std::move(solution), std::move(code));
    if (search.among_wheels()) {
        search.tell();
    }
    return search.solution();
}

} // namespace rwheel::ops
