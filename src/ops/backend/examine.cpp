#include "ops/backend/examine.h"

#include "base/text/format.h"
#include "ops/backend/advice.h"
#include "ops/backend/hardware.h"
#include "ops/backend/names.h"
#include "ops/backend/slots.h"

namespace rwheel::ops {
namespace {

using namespace backend;

class Examiner {
public:
    Examiner(const Context& context, const Request& settings, const EnvironmentState& around)
        : job_(context, settings, around), situation_(installed_situation(job_)), mend_(settings) {}

    TorchSetReport run() {
        if (job_.current.torch) {
            check_backend();
            check_members();
            check_device_wheels();
            for (const gpu::Substitute* substitute : suggestions(job_, situation_, {})) {
                advise("suggestion", substitute->suggestion, fmt::format("rwheel install {}", substitute->by.front()));
            }
        }
        for (const gpu::VariantGroup& slot : job_.catalogue.variant_groups) {
            check_slot(slot);
        }
        const bool mends = !mend_.wanted.requirements.empty();
        return {std::move(problems_), mends ? std::optional(mend_) : std::nullopt, situation_.runtime,
                hardware_.targets};
    }

private:
    void advise(std::string kind, std::string text, std::string remedy) {
        problems_.push_back({std::move(kind), std::move(text), std::move(remedy), true});
    }

    /// A problem that a request for `package` mends, unless a hold forbids it.
    void complain(std::string kind, std::string text, const spec::PackageName& package,
                  const std::string& options = {}) {
        if (job_.is_held(package) && kind != "missing-device-wheel") {
            advise(std::move(kind), std::move(text),
                   fmt::format("rwheel unhold, then rwheel install {}{}", package, options));
            return;
        }
        problems_.push_back({std::move(kind), std::move(text), fmt::format("rwheel install {}{}", package, options)});
        mend_.wanted.requirements.push_back({.name = package});
    }

    void check_backend() {
        const Current& current = job_.current;
        const gpu::GpuSpec& spec = job_.gpu_spec;
        const bool is_named = spec.kind == gpu::GpuSpec::Kind::Targets;
        hardware_ = is_named ? hardware_for(job_, spec) : gpu::hardware_of(job_.catalogue, job_.context.machine());
        situation_.targets = hardware_.targets;
        for (const std::string& warning : job_.context.machine().warnings) {
            advise("machine", warning, "");
        }
        const auto rejection = current.check(job_.catalogue, hardware_, job_.system);
        if (!rejection) {
            return;
        }
        const std::string text = fmt::format("torch {} {}, so it cannot use {}", current.torch->version(),
                                             gpu::describe(*rejection), hardware_);
        const std::string gpu = is_named ? spec.to_string() : gpu::GpuSpec{}.to_string();
        const auto chosen =
            gpu::GpuSpec::parse(job_.request.gpu.empty() ? current.memory.gpu : job_.request.gpu, job_.catalogue);
        const bool is_served = !gpu::rank_indexes(job_.catalogue, hardware_, job_.system, {}).ranked.empty();
        if (!is_served) {
            advise("wrong-backend", text + "; no index has builds that can", "");
        } else if (chosen && chosen->kind == gpu::GpuSpec::Kind::Index) {
            advise("wrong-backend", fmt::format("{}, as `--gpu {}` chose", text, *chosen),
                   "rwheel install torch --gpu " + gpu);
        } else {
            complain("wrong-backend", text, torch_name(), " --gpu " + gpu);
            mend_.gpu = gpu;
        }
    }

    void check_members() {
        const Current& current = job_.current;
        for (const env::Distribution& it : job_.around.installed.distributions) {
            if (it.satisfied_by) {
                continue;
            }
            if (job_.catalogue.is_built_with_torch(it.name()) &&
                !current.shares_toolkit(job_.catalogue, it.version(), job_.system)) {
                complain("mismatched-set",
                         fmt::format("{} {} is built for another backend than torch {}", it.name(), it.version(),
                                     current.torch->version()),
                         it.name());
            } else if (const auto text = mismatch(job_.catalogue, situation_, it.name(), it.version())) {
                complain("mismatched-set", *text, it.name());
                mend_.reinstall.names.insert(it.name());
            }
            for (const gpu::Rule* rule : job_.catalogue.rules_for(it.name(), it.version(), situation_)) {
                advise("known-fault", fmt::format("{} {}: {}", it.name(), it.version(), rule->reason), "");
            }
        }
    }

    void check_device_wheels() {
        for (const spec::PackageName& member : job_.catalogue.torch_set.built_together) {
            const env::Distribution* installed = job_.around.installed.find(member);
            for (const std::string& target : installed ? hardware_.targets : std::vector<std::string>{}) {
                const spec::MarkerSelection extra{.extra = device_extra(target).to_string()};
                const auto is_lacking = [&](const spec::Requirement& it) {
                    const env::Distribution* found = job_.around.installed.find(it.name);
                    const auto& markers = job_.around.target.markers();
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

    void check_slot(const gpu::VariantGroup& slot) {
        std::vector<spec::PackageName> rivals;
        for (const gpu::Variant& member : slot.members) {
            const env::Distribution* installed = job_.around.installed.find(member.name);
            if (installed && !installed->satisfied_by && !installed->inherited) {
                rivals.push_back(member.name);
            }
        }
        if (rivals.size() < 2) {
            return;
        }
        const env::Distribution* torch = job_.current.torch;
        const spec::PackageName filler =
            best_filler(job_, slot, rivals, torch ? &torch->metadata : nullptr, situation_.runtime);
        const spec::Version& version = job_.around.installed.find(filler)->version();
        complain("slot-clash", fmt::format("{} overwrite each other: {}", base::join(rivals, " and "), slot.reason),
                 filler, fmt::format("=={} --reinstall-package {}", version, filler));
        mend_.reinstall.names.insert(filler);
        if (mend_.gpu == job_.request.gpu) {
            mend_.wanted.constraints.push_back({.name = filler, .specifier = spec::SpecifierSet::pin(version)});
        }
    }

    Job job_;
    gpu::Situation situation_;
    gpu::Hardware hardware_;
    Request mend_;
    std::vector<TorchProblem> problems_;
};

} // namespace

TorchSetReport examine_torch_set(const Context& context, const Request& settings,
                                 const EnvironmentState& surroundings) {
    const spec::Target target = settings.target_from(surroundings.target);
    return Examiner(context, settings, {target, surroundings.installed, surroundings.state}).run();
}

} // namespace rwheel::ops
