#include "backend/examine.h"

#include "backend/explain/messages.h"
#include "backend/solve/variants.h"
#include "backend/vendors/amd.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "env/mask/override_guard.h"
#include "env/verify/gpu_users.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

class Examiner {
public:
    Examiner(const Inputs& inputs, const gpu::Machine& machine)
        : inputs_(inputs), situation_(installed_situation(inputs)), hardware_(hardware_of(inputs, machine)),
          bridge_(bridge_in_use(inputs, hardware_)), mend_(inputs.goal) {}

    TorchSetReport run() {
        if (inputs_.torch.distribution) {
            check_backend();
            check_members();
            check_device_wheels();
            check_extensions();
            for (const catalogue::Substitute* substitute : suggestions(inputs_, situation_, {})) {
                advise("suggestion", substitute->suggestion, fmt::format("rwheel install {}", substitute->by.front()));
            }
        }
        for (const catalogue::VariantGroup& group : inputs_.catalogue.variant_groups) {
            check_variants(group);
        }
        const bool mends = !mend_.requirements.empty();
        catalogue::Situation build = situation_;
        build.targets = hardware_.targets_for(situation_.runtime);
        return {std::move(problems_),
                mends ? std::optional(mend_) : std::nullopt,
                build,
                bridge_ ? bridge_->name : "",
                inputs_.may_retarget() ? inputs_.torch.memory.unpinned : std::vector<std::string>(),
                std::move(stranded_)};
    }

private:
    void advise(std::string kind, std::string text, std::string remedy) {
        problems_.push_back({std::move(kind), std::move(text), std::move(remedy), true});
    }

    /// A problem that a request for `package` mends, unless a hold forbids it.
    void complain(std::string kind, std::string text, const spec::PackageName& package,
                  const std::string& options = {}) {
        if (inputs_.is_held(package) && kind != "missing-device-wheel") {
            advise(std::move(kind), std::move(text),
                   fmt::format("rwheel unhold, then rwheel install {}{}", package, options));
            return;
        }
        mend_.requirements.push_back({{.name = package}, Asker::Doctor, "it is to be mended"});
        problems_.push_back({std::move(kind), std::move(text), fmt::format("rwheel install {}{}", package, options)});
    }

    void reinstall(const spec::PackageName& name) {
        for (Demand& it : mend_.requirements) {
            it.reinstalls = it.reinstalls || it.name == name;
        }
    }

    void check_backend() {
        const InstalledTorch& torch = inputs_.torch;
        const gpu::GpuSpec& spec = inputs_.gpu;
        const bool is_named = spec.kind == gpu::GpuSpec::Kind::Targets;
        situation_.targets = hardware_.targets;
        const auto rejection = torch.check(inputs_.catalogue, hardware_, inputs_.system);
        if (!rejection) {
            return;
        }
        const std::string text =
            fmt::format("torch {} {}, so it cannot use {}", torch.version(), gpu::describe(*rejection), hardware_);
        const std::string gpu = is_named ? spec.to_string() : gpu::GpuSpec{}.to_string();
        const auto chosen =
            gpu::GpuSpec::parse(inputs_.goal.gpu.empty() ? torch.memory.gpu : inputs_.goal.gpu, inputs_.catalogue);
        const bool was_named =
            torch.runtime() == catalogue::Runtime::Cpu && torch.memory.gpu.empty() && !torch.memory.index.empty();
        if (bridge_) {
            advise("wrong-backend",
                   fmt::format("torch {} reaches {} through {}", torch.version(), hardware_, bridge_->name), "");
        } else if (!gpu::is_served(inputs_.catalogue, hardware_, inputs_.system)) {
            advise("wrong-backend", text + "; no index has builds that can", "");
        } else if (chosen &&
                   (chosen->kind == gpu::GpuSpec::Kind::Index || chosen->kind == gpu::GpuSpec::Kind::Default)) {
            advise("wrong-backend", fmt::format("{}, as `--gpu {}` chose", text, *chosen),
                   "rwheel install torch --gpu " + gpu);
        } else if (was_named) {
            advise("wrong-backend", text + ", as its index was asked for by name", "rwheel install torch --gpu " + gpu);
        } else {
            complain("wrong-backend", text, torch_name(), " --gpu " + gpu);
            mend_.gpu = gpu;
        }
    }

    void check_members() {
        const InstalledTorch& torch = inputs_.torch;
        for (const env::Distribution& it : inputs_.installed().distributions) {
            if (it.satisfied_by) {
                continue;
            }
            if (inputs_.catalogue.is_built_with_torch(it.name()) &&
                !torch.shares_toolkit(inputs_.catalogue, it.version(), inputs_.system)) {
                complain("mismatched-set",
                         fmt::format("{} {} is built for another backend than torch {}", it.name(), it.version(),
                                     torch.version()),
                         it.name());
            } else if (const auto broken = broken_pairing(inputs_.catalogue, situation_, it.metadata);
                       broken && broken->is_binding) {
                complain("mismatched-set", describe(*broken, situation_, it.metadata), it.name());
                reinstall(it.name());
            } else if (broken) {
                advise("mismatched-set", describe(*broken, situation_, it.metadata), "");
            }
            for (const catalogue::Rule* rule : inputs_.catalogue.rules_for(it.name(), it.version(), situation_)) {
                advise("known-fault", fmt::format("{} {}: {}", it.name(), it.version(), rule->reason), "");
            }
        }
    }

    void check_extensions() {
        for (const env::Distribution& it : inputs_.installed().distributions) {
            auto record = ExtensionRecord::of(it, inputs_.environment.state, inputs_.catalogue, situation_);
            // A build was told of the card, but may have compiled nothing for it.
            if (record && record->fit.built_with && gpu::kernels_in(env::own_code_of(inputs_.catalogue, it)).empty()) {
                record->fit.targets.clear();
            }
            if (record && !it.inherited &&
                grade_of(inputs_.catalogue, it.name(), record->fit, situation_) == gpu::Fit::Grade::Unfit) {
                stranded_.emplace(it.name(), record->fit);
            }
        }
    }

    void check_device_wheels() {
        for (const spec::PackageName& member : inputs_.catalogue.torch_set.built_together) {
            const env::Distribution* installed = inputs_.installed().find(member);
            for (const std::string& target : installed ? hardware_.targets : std::vector<std::string>{}) {
                const spec::MarkerSelection extra{.extra = amd::device_extra(target).to_string()};
                const auto is_lacking = [&](const spec::Requirement& it) {
                    const env::Distribution* found = inputs_.installed().find(it.name);
                    const auto& markers = inputs_.environment.target.markers();
                    return it.marker.evaluate(markers, extra) && !it.marker.evaluate(markers) &&
                           !(found && it.specifier.contains(found->version()));
                };
                const auto& requirements = installed->metadata.requirements;
                if (const auto lacking = std::ranges::find_if(requirements, is_lacking);
                    lacking != requirements.end()) {
                    mend_.gpu = base::join(hardware_.targets, ",");
                    complain(
                        "missing-device-wheel",
                        fmt::format("{} has no kernels for {}, because {} is missing", member, target, lacking->name),
                        member, " --gpu " + mend_.gpu);
                }
            }
        }
    }

    void check_variants(const catalogue::VariantGroup& group) {
        std::vector<spec::PackageName> rivals;
        for (const catalogue::Variant& member : group.members) {
            const env::Distribution* installed = inputs_.installed().find(member.name);
            if (installed && !installed->satisfied_by && !installed->inherited) {
                rivals.push_back(member.name);
            }
        }
        if (rivals.size() < 2) {
            return;
        }
        const env::Distribution* torch = inputs_.torch.distribution;
        const spec::PackageName chosen = best_variant(inputs_, group, rivals, torch ? &torch->metadata : nullptr,
                                                      situation_.runtime, [&] { return hardware_.runtime; });
        const spec::Version& version = inputs_.installed().find(chosen)->version();
        complain("slot-clash",
                 fmt::format("{} overwrite each other: {}", base::join(rivals, rivals.size() > 2 ? ", " : " and "),
                             group.reason),
                 chosen, fmt::format("=={} --reinstall-package {}", version, chosen));
        reinstall(chosen);
        if (mend_.gpu == inputs_.goal.gpu) {
            mend_.constraints.push_back({{.name = chosen, .specifier = spec::SpecifierSet::pin(version)},
                                         Asker::Doctor,
                                         "it is the version that is installed",
                                         {Rank::Torch, false, true}});
        }
    }

    const Inputs& inputs_;
    catalogue::Situation situation_;
    gpu::Hardware hardware_;
    const catalogue::Bridge* bridge_;
    Goal mend_;
    std::map<spec::PackageName, gpu::Fit> stranded_;
    std::vector<TorchProblem> problems_;
};

} // namespace

TorchSetReport examine_torch_set(const catalogue::Catalogue& catalogue, const Request& settings,
                                 const EnvironmentState& environment, const gpu::Machine& machine) {
    const InstalledTorch torch = InstalledTorch::read(catalogue, environment);
    const Inputs inputs(catalogue, environment, torch, settings.options, settings.goal);
    const base::Path site = torch.distribution ? torch.distribution->site() : base::Path();
    auto guard = torch.distribution ? env::OverrideGuard::in_force(site) : std::nullopt;
    if (guard) {
        base::add_each_once(guard->kernels, torch.device_targets);
    }
    const bool drops_override =
        guard && torch.runtime() == catalogue::Runtime::Rocm && guard->drops_override_on(machine);
    gpu::Machine as_programs_see = machine;
    for (gpu::Device& device : as_programs_see.devices) {
        device.acts_as = drops_override ? "" : device.acts_as;
    }
    TorchSetReport report = Examiner(inputs, as_programs_see).run();
    report.build.site = base::to_text(site);
    report.build.drops_override = drops_override;
    return report;
}

} // namespace rwheel::backend
