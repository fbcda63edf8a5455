#include "backend/decide/decision.h"

#include "backend/builds.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/text/format.h"

#include <algorithm>

namespace rwheel::backend {
namespace {

using Kind = gpu::GpuSpec::Kind;
using VendorIndexes = std::vector<gpu::VendorIndex>;

gpu::Hardware with_targets(const catalogue::Catalogue& catalogue, const std::vector<std::string>& targets,
                           const gpu::Machine& machine) {
    // This machine's driver counts only if the cards are this machine's too.
    const bool has_driver = machine.driver_is_given || gpu::hardware_of(catalogue, machine).targets == targets;
    gpu::Hardware hardware = gpu::hardware_of(catalogue, targets, has_driver ? machine.nvidia_driver : std::nullopt);
    for (const gpu::Device& device : machine.devices) {
        if (!device.acts_as.empty() && base::has(targets, device.target)) {
            base::add_once(hardware.spare_targets, device.acts_as);
        }
    }
    return hardware;
}

Goal sparing_torch_set(const Inputs& inputs) {
    return sparing(inputs, [&](const spec::PackageName& name) { return inputs.catalogue.is_exclusive(name); });
}

/// Each `by_` function fills in the decision for one rule of precedence.
class Decider {
public:
    Decider(const Inputs& inputs, const Gpus& gpus)
        : inputs_(inputs), catalogue_(inputs.catalogue), goal_(inputs.goal), asked_(inputs.asked), torch_(inputs.torch),
          gpus_(gpus), decision_{inputs} {}

    Decision decide() && {
        const Kind kind = inputs_.gpu.kind;
        const bool is_given = !goal_.gpu.empty();
        const bool names_gpus = is_given && kind != Kind::Default;
        if (inputs_.is_held(torch_name())) {
            by_hold();
        } else if (kind == Kind::Index) {
            by_index_option();
        } else if ((names_gpus && !goal_.gpu_is_saved) || goal_.channel) {
            by_gpus(Reason::GpuOption, hardware());
        } else if (asks_for_bridge() && !asked_.mentions_backend()) {
            by_default_index(true);
        } else if (kind == Kind::Default && !goal_.gpu_is_saved && asked_.requires_torch_set &&
                   !asked_.mentions_backend()) {
            by_default_index(torch_.origins.empty() && torch_.twins.empty());
        } else if ((names_gpus || must_retarget()) && preference_holds()) {
            by_gpus(names_gpus ? Reason::GpuOption : Reason::Retarget, hardware());
            yield_to_pins();
        } else if (torch_.exists() ? asked_.names_backend() && !is_incidental() : asked_.mentions_backend()) {
            by_request();
        } else if (torch_.exists()) {
            by_environment();
        } else if (machine_needs_backend()) {
            by_gpus(Reason::Machine, implied_hardware());
        } else {
            by_default_index(false);
        }
        return finish();
    }

    Decision decide_by_hardware() && {
        inputs_.gpu.kind == Kind::Index ? by_index_option()
                                        : by_gpus(goal_.gpu.empty() ? Reason::Retarget : Reason::GpuOption, hardware());
        std::erase_if(decision_.candidates, [](const Candidate& candidate) { return candidate.keeps_torch; });
        return finish();
    }

private:
    // The hardware.

    gpu::Hardware probed() {
        decision_.needs_drivers = !gpus_.drivers_were_asked;
        return gpu::hardware_of(catalogue_, gpus_.machine);
    }

    /// What `auto` or a list of targets means. Drivers are not asked while the installed torch is seen to suit.
    gpu::Hardware hardware() {
        gpu::Hardware seen = hardware_of(inputs_, gpus_.machine);
        if (inputs_.gpu.kind == Kind::Targets) {
            return seen;
        }
        const bool was_auto = torch_.memory.gpu == gpu::GpuSpec().to_string();
        // A variable that hides the card from one of a launcher's commands is no wish for another torch.
        const bool is_only_hidden =
            goal_.gpu_is_saved && std::ranges::any_of(gpus_.machine.devices, [&](const gpu::Device& it) {
                return !it.hidden_by.empty() && base::has(torch_.memory.targets, it.target);
            });
        // Under WSL2 files show nothing, but a driver has been asked before.
        if (is_only_hidden || (was_auto && gpus_.machine.devices.empty() && !gpus_.drivers_were_asked)) {
            seen = with_targets(catalogue_, torch_.memory.targets, gpus_.machine);
        }
        const bool is_known = !seen.targets.empty() || was_auto;
        return is_known && !inputs_.upgrades_torch() && installed_suits(seen) ? seen : probed();
    }

    gpu::Hardware implied_hardware() {
        return asked_.device_targets.empty() ? hardware()
                                             : with_targets(catalogue_, asked_.device_targets, gpus_.machine);
    }

    /// The GPUs that a build for `runtime` is to serve, where something other than `--gpu` has chosen that runtime.
    gpu::Hardware hardware_on(catalogue::Runtime runtime) {
        for (const auto* targets : {&asked_.device_targets, &torch_.memory.targets, &torch_.device_targets}) {
            if (gpu::Hardware named = with_targets(catalogue_, *targets, gpus_.machine); named.runtime == runtime) {
                return named;
            }
        }
        const bool may_stay = torch_.distribution && torch_.runtime() == runtime;
        const gpu::Hardware here = may_stay ? gpu::hardware_of(catalogue_, gpus_.machine) : probed();
        return here.runtime == runtime ? here : gpu::Hardware{.runtime = runtime};
    }

    // Questions.

    [[nodiscard]] bool installed_suits(const gpu::Hardware& hardware) const {
        return torch_.distribution && !torch_.check(catalogue_, hardware, inputs_.system);
    }

    [[nodiscard]] bool installed_meets_request() const {
        const PackageRequest& wanted = asked_.about(torch_name());
        return !wanted.is_exact() || (!wanted.by_url && wanted.specifier.contains(torch_.version()));
    }

    [[nodiscard]] bool is_on(const VendorIndexes& indexes) const {
        return std::ranges::find_first_of(torch_.origins, indexes) != torch_.origins.end();
    }

    /// The indexes that the request names outright, and then those that its local version implies.
    [[nodiscard]] VendorIndexes requested_indexes(const gpu::Hardware& hardware) const {
        VendorIndexes indexes = asked_.named;
        if (asked_.build_pin) {
            const auto* first = hardware.targets.empty() ? nullptr : catalogue_.architecture(hardware.targets.front());
            base::add_each_once(indexes, indexes_with_build(catalogue_, *asked_.build_pin->pin,
                                                            first ? first->family : "", inputs_.system));
        }
        return indexes;
    }

    [[nodiscard]] bool none_serves(const VendorIndexes& indexes, const gpu::Hardware& hardware) const {
        return std::ranges::all_of(indexes, [&](const gpu::VendorIndex& index) {
            return gpu::check_index(catalogue_, index, hardware, inputs_.system).has_value();
        });
    }

    [[nodiscard]] bool asks_for_bridge() const {
        return std::ranges::any_of(catalogue_.bridges, [&](const catalogue::Bridge& bridge) {
            return bridge.package && asked_.about(*bridge.package).required;
        });
    }

    /// Whether consent to retarget applies: the request names a backend, and none that it names can serve the GPUs.
    bool must_retarget() {
        return inputs_.may_retarget() && asked_.mentions_backend() &&
               none_serves(requested_indexes(hardware()), hardware());
    }

    /// A saved or implied choice yields where it has nothing to offer, or the user has found another way.
    bool preference_holds() {
        const gpu::Hardware wanted = implied_hardware();
        return torch_.memory.gpu != default_gpu && gpu::is_served(catalogue_, wanted, inputs_.system) &&
               !bridge_in_use(inputs_, wanted);
    }

    /// With no GPU in sight the default index's torch stands, since images are built that way.
    bool machine_needs_backend() {
        if (!(inputs_.environment.is_to_change || inputs_.options.follows_machine) ||
            inputs_.gpu.kind == Kind::Default || inputs_.options.no_index || asked_.names_other_file ||
            !preference_holds()) {
            return false;
        }
        // The default index gives its newest torch, unless that is pinned.
        const spec::Version torch = asked_.about(torch_name()).pin.value_or(spec::Version::from_release({UINT16_MAX}));
        return gpu::check_toolkit(catalogue_, catalogue_.toolkit_of(torch, inputs_.system), implied_hardware(),
                                  inputs_.system, torch)
            .has_value();
    }

    /// Whether obeying the request's indexes would take a working GPU away, though they are only mentioned in passing,
    /// as plug-ins' files do. On the command line, `--index-url`, a pin or a forced reinstall shows that they are
    /// meant.
    bool is_incidental() {
        if (!torch_.distribution || asked_.build_pin || asked_.about(torch_name()).by_url) {
            return false;
        }
        const bool is_meant =
            !asked_.named_in_files &&
            (!installed_meets_request() || goal_.reinstall.contains(torch_name()) || asked_.users.optional);
        return !is_meant && installed_suits(hardware()) && none_serves(asked_.named, hardware());
    }

    // Candidates.

    void add(const std::optional<gpu::VendorIndex>& index, bool keeps_torch = false) {
        const auto is_same = [&](const Candidate& other) {
            return other.keeps_torch == keeps_torch && other.index == index &&
                   (!index || other.index->mirror == index->mirror);
        };
        if (std::ranges::none_of(decision_.candidates, is_same)) {
            decision_.candidates.push_back({index, keeps_torch, index ? vendors_check_ : users_check_});
        }
    }

    /// A mirror may lag, so its original follows it.
    void add_each(const VendorIndexes& indexes) {
        for (const gpu::VendorIndex& index : indexes) {
            add(index);
            if (!index.mirror.empty() && !inputs_.options.no_index) {
                add(gpu::recognise_index(catalogue_, index.url));
            }
        }
    }

    /// The installed torch as it is, with the rest of its set from where it came from.
    void add_installed(Candidate::Condition for_users = Candidate::Condition::VendorsAreDown) {
        if (!torch_.distribution || !asked_.about(torch_name()).specifier.contains(torch_.version())) {
            return;
        }
        for (const gpu::VendorIndex& origin : torch_.origins) {
            const auto named = std::ranges::find(asked_.named, origin);
            add(named != asked_.named.end() && !named->mirror.empty() ? *named : origin, true);
            add(origin, true);
        }
        add(std::nullopt, true);
        decision_.candidates.back().only_if = for_users;
        for (const gpu::VendorIndex& twin : torch_.twins) {
            add(twin, true);
        }
    }

    /// Those of `indexes` that can serve `hardware`. The others are recorded as refused.
    VendorIndexes sift(const VendorIndexes& indexes, const gpu::Hardware& hardware) {
        VendorIndexes suited;
        for (const gpu::VendorIndex& index : indexes) {
            const auto rejection = gpu::check_index(catalogue_, index, hardware, inputs_.system);
            if (!rejection) {
                suited.push_back(index);
                continue;
            }
            std::string why = std::holds_alternative<gpu::OtherRuntime>(*rejection)
                                  ? fmt::format("has no builds for {}", hardware)
                                  : gpu::describe(*rejection);
            if (const auto& systems = index.entry->systems; systems.size() == 1 && systems.front() != inputs_.system) {
                why = fmt::format("is {}-only, and {}", catalogue::system_title(systems.front()), why);
            }
            decision_.refused.push_back({index, std::move(why)});
        }
        return suited;
    }

    // The rules.

    void by_hold() {
        decision_.reason = Reason::Hold;
        decision_.hardware = hardware_on(torch_.runtime());
        add_installed(Candidate::Condition::None);
        ends_with_users_ = decision_.candidates.empty();
    }

    void by_index_option() {
        const std::string& label = inputs_.gpu.index;
        const auto index = gpu::index_for_label(catalogue_, label, goal_.channel.value_or(catalogue::Channel::Stable));
        if (!index) {
            throw base::not_found(fmt::format("the catalogue has no `{}` index on that channel", label));
        }
        decision_.reason = Reason::GpuOption;
        decision_.hardware = hardware_on(index->entry->runtime);
        decision_.names_cpu = index->entry->runtime == catalogue::Runtime::Cpu;
        decision_.only_toolkit = decision_.names_cpu ? "" : label;
        decision_.gpu = label;
        decision_.gpu_is_new = users_are_fallback_ = true;
        const bool is_same_toolkit =
            torch_.distribution && (torch_.toolkit->label == label || torch_.memory.gpu == label);
        const bool suits = goal_.channel ? torch_.distribution && is_on({*index}) : is_same_toolkit;
        VendorIndexes places;
        for (const gpu::VendorIndex& other : requested_indexes(decision_.hardware)) {
            other == *index
                ? places.push_back(other)
                : decision_.refused.push_back({other, fmt::format("is not what `--gpu {}` asks for", label)});
        }
        decision_.keeps_installed =
            suits && asked_.names_backend() && !base::has(asked_.named, *index) && installed_meets_request();
        if (suits && (decision_.keeps_installed || !inputs_.upgrades_torch())) {
            add_installed();
        }
        add_each(sift(at_known_mirrors(places.empty() ? VendorIndexes{*index} : places), {}));
    }

    void by_gpus(Reason reason, const gpu::Hardware& hardware) {
        const auto& channel = goal_.channel;
        decision_.reason = reason;
        decision_.hardware = hardware;
        decision_.gpu = inputs_.gpu.kind == Kind::Default ? gpu::GpuSpec().to_string() : inputs_.gpu.to_string();
        decision_.gpu_is_new = true;
        vendors_check_ = users_check_ = HardwareCheck::Kernels;
        users_are_fallback_ = hardware.runtime != catalogue::Runtime::Mps;
        const bool suits = installed_suits(hardware) &&
                           (!channel || (torch_.origins.empty() ? catalogue::Channel::Stable
                                                                : torch_.origins[0].entry->channel) == channel);

        VendorIndexes requested = sift(requested_indexes(hardware), hardware);
        // With no GPU to use, a GPU index could serve, but `auto` does not take it on its own.
        std::erase_if(requested, [&](const gpu::VendorIndex& index) {
            const bool is_needless = hardware.runtime == catalogue::Runtime::Cpu &&
                                     index.entry->runtime != catalogue::Runtime::Cpu && !asked_.build_pin;
            if (is_needless) {
                decision_.refused.push_back({index, "is for a GPU that this machine cannot use"});
            }
            return is_needless;
        });
        // Targets given beside an index only say which kernels to take from it.
        const bool index_refines = inputs_.gpu.kind == Kind::Targets && !goal_.gpu_is_saved &&
                                   asked_.requires_torch_set && !requested.empty() && !is_on(requested);
        decision_.keeps_installed =
            suits && !index_refines && asked_.names_backend() && !is_on(requested) && installed_meets_request();
        if (decision_.keeps_installed || (suits && !index_refines && !inputs_.upgrades_torch())) {
            add_installed();
        }
        add_each(requested);
        if (suits && !inputs_.upgrades_torch()) {
            add_each(torch_.origins);
        }
        if (!hardware.targets.empty() || hardware.runtime != catalogue::Runtime::Rocm) {
            add_each(at_known_mirrors(gpu::rank_indexes(catalogue_, hardware, inputs_.system, channel).ranked));
        }
        decision_.is_unserved =
            users_are_fallback_ &&
            std::ranges::none_of(decision_.candidates, [](const Candidate& it) { return it.index.has_value(); });
    }

    /// A package may need just the torch of an index that was named for it, whatever that computes with.
    void yield_to_pins() {
        if (asked_.build_pin || (asked_.named_in_files && installed_suits(decision_.hardware))) {
            return;
        }
        for (const Refusal& refusal : decision_.refused) {
            if (goal_.gpu_is_saved && !gpu::check_index(catalogue_, refusal.index, {}, inputs_.system)) {
                decision_.candidates.push_back(
                    {.index = refusal.index, .only_if = Candidate::Condition::APackagePinsTorch});
            }
        }
    }

    void by_request() {
        const auto& pin = asked_.build_pin;
        const bool falls_through = pytorch::is_served_by_default_index(inputs_.system);
        decision_.reason = Reason::Request;
        decision_.hardware =
            hardware_on(pin ? catalogue::Toolkit::of(*pin->pin)->runtime : asked_.named.front().entry->runtime);
        decision_.gpu = "";
        decision_.names_cpu = asked_.users.optional && decision_.hardware.runtime == catalogue::Runtime::Cpu;
        users_check_ = falls_through ? HardwareCheck::TrustUser : HardwareCheck::Toolkit;
        users_are_fallback_ = !asked_.named.empty() && !falls_through;
        const VendorIndexes indexes = sift(requested_indexes(decision_.hardware), {});
        const bool is_installed = torch_.distribution && pin && label_of(*pin->pin) == label_of(torch_.version());
        if ((is_on(indexes) || (is_installed && asked_.named.empty())) && !inputs_.upgrades_torch()) {
            add_installed();
        }
        if (asked_.named.empty()) {
            add(std::nullopt);
        }
        add_each(asked_.named.empty() ? at_known_mirrors(indexes) : indexes);
    }

    void by_environment() {
        decision_.reason = Reason::Environment;
        decision_.hardware = hardware_on(torch_.runtime());
        decision_.gpu = torch_.memory.gpu;
        const bool was_chosen = !torch_.origins.empty() ||
                                (!torch_.memory.gpu.empty() && torch_.memory.gpu != default_gpu) ||
                                !torch_.version().local().empty();
        users_check_ = was_chosen ? HardwareCheck::Toolkit : HardwareCheck::TrustUser;
        users_are_fallback_ = !torch_.origins.empty();
        if (!inputs_.upgrades_torch()) {
            add_installed();
        }
        add_each(torch_.origins);
    }

    void by_default_index(bool may_keep) {
        const bool is_asked_for = inputs_.gpu.kind == Kind::Default;
        decision_.reason = is_asked_for ? Reason::GpuOption : Reason::Nothing;
        decision_.hardware = implied_hardware();
        decision_.prefers_hardware =
            !is_asked_for && inputs_.options.no_index && decision_.hardware.runtime != catalogue::Runtime::Cpu;
        // The newest there suits the card, but a repository's date may lead to an older one.
        users_check_ = goal_.adaptation && !is_asked_for && !asks_for_bridge() ? HardwareCheck::Kernels : users_check_;
        decision_.gpu = is_asked_for || torch_.memory.gpu == default_gpu ? default_gpu : "";
        if (may_keep && !inputs_.upgrades_torch()) {
            add_installed();
        }
    }

    /// The environment's mirror of an index comes before that index.
    [[nodiscard]] VendorIndexes at_known_mirrors(VendorIndexes indexes) const {
        for (gpu::VendorIndex& index : indexes) {
            index = index.mirror.empty() && index == torch_.origin() ? *torch_.origin() : index;
        }
        return indexes;
    }

    /// A launcher may pin a part of the runtime to the newest that it knows. With consent, the installed torch's does.
    void unpin_runtime(Goal& goal) {
        const auto& version = torch_.toolkit->version;
        for (spec::UserRequirement& line : goal.requirements) {
            const bool is_runtime =
                line.name && catalogue_.is_exclusive(*line.name) && catalogue_.is_support(*line.name);
            if (is_runtime && !line.source && version && !line.specifier.contains(*version)) {
                decision_.messages.push_back(
                    {fmt::format("`{}` is for another torch, so the one for {} takes its place, as `--retarget` allows",
                                 line, *torch_.distribution),
                     true});
                line.specifier = {};
            }
        }
    }

    Decision finish() {
        std::vector<Candidate>& candidates = decision_.candidates;
        if (ends_with_users_) {
            add(std::nullopt);
        }
        // On a vendor's index, a file from elsewhere would pass for that vendor's build.
        const bool is_unlabelled = asked_.names_unlabelled_file();
        std::erase_if(candidates, [&](const Candidate& it) {
            return it.index && (is_unlabelled || (inputs_.options.no_index && !base::has(asked_.named, *it.index)));
        });
        for (Candidate& candidate : candidates) {
            candidate.is_fallback =
                users_are_fallback_ && !candidate.index && !is_unlabelled && !inputs_.options.no_index;
        }
        decision_.is_unserved = decision_.is_unserved && !is_unlabelled && !inputs_.options.no_index;
        if (decision_.keeps_installed) {
            Goal goal = sparing_torch_set(inputs_);
            if (inputs_.may_retarget() && !asked_.about(torch_name()).required) {
                unpin_runtime(goal);
            }
            decision_.inputs.pursue(std::move(goal));
        } else if (!decision_.refused.empty()) {
            decision_.inputs.goal = with_torchs_dependencies(catalogue_, goal_);
        }
        return std::move(decision_);
    }

    const Inputs& inputs_;
    const catalogue::Catalogue& catalogue_;
    const Goal& goal_;
    const TorchRequest& asked_;
    const InstalledTorch& torch_;
    const Gpus& gpus_;

    Decision decision_;
    HardwareCheck vendors_check_ = HardwareCheck::TrustUser;
    HardwareCheck users_check_ = HardwareCheck::TrustUser;
    bool users_are_fallback_ = false;
    bool ends_with_users_ = true;
};

} // namespace

Decision decide(const Inputs& inputs, const Gpus& gpus) {
    return Decider(inputs, gpus).decide();
}

Decision decide_by_hardware(const Inputs& inputs, const Gpus& gpus) {
    Inputs plain = inputs;
    plain.asked.named.clear();
    plain.asked.build_pin.reset();
    return Decider(plain, gpus).decide_by_hardware();
}

Decision decide_as_before(const Inputs& inputs, const Gpus& gpus) {
    const InstalledTorch& torch = inputs.torch;
    const std::string& replaced = torch.memory.replaced;
    if (!inputs.may_retarget() || !torch.distribution || replaced.empty() || replaced != inputs.replaceable()) {
        return {inputs};
    }
    Decision decision =
        decide_by_hardware(inputs.with(sparing_torch_set(inputs.with(retargeted(inputs, torch.version())))), gpus);
    decision.replaced = replaced;
    decision.candidates.clear();
    if (!torch.check(inputs.catalogue, decision.hardware, inputs.system)) {
        decision.candidates.push_back({torch.origin(), true, HardwareCheck::Kernels});
    }
    return decision;
}

gpu::Hardware hardware_of(const Inputs& inputs, const gpu::Machine& machine) {
    return inputs.gpu.kind == Kind::Targets ? with_targets(inputs.catalogue, inputs.gpu.targets, machine)
                                            : gpu::hardware_of(inputs.catalogue, machine);
}

const catalogue::Bridge* bridge_in_use(const Inputs& inputs, const gpu::Hardware& hardware) {
    const TorchRequest& asked = inputs.asked;
    std::vector<std::optional<catalogue::Toolkit>> toolkits{
        inputs.torch.toolkit, asked.build_pin ? catalogue::Toolkit::of(*asked.build_pin->pin) : std::nullopt};
    std::ranges::transform(asked.named, std::back_inserter(toolkits), &gpu::VendorIndex::toolkit);
    for (const catalogue::Bridge& bridge : inputs.catalogue.bridges) {
        const auto is_for_it = [&](const std::optional<catalogue::Toolkit>& toolkit) {
            return toolkit && bridge.when.holds({.runtime = toolkit->runtime,
                                                 .toolkit = toolkit->version,
                                                 .system = inputs.system,
                                                 .targets = hardware.targets});
        };
        if (bridge.package ? asked.about(*bridge.package).required || inputs.environment.installed.find(*bridge.package)
                           : std::ranges::any_of(toolkits, is_for_it)) {
            return &bridge;
        }
    }
    return nullptr;
}

} // namespace rwheel::backend
