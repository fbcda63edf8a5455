#include "ops/backend/choice.h"

#include "base/text/format.h"
#include "ops/backend/hardware.h"
#include "ops/backend/names.h"

namespace rwheel::ops::backend {
namespace {

void add_indexes(Choice& choice, const std::vector<gpu::VendorIndex>& indexes) {
    for (const gpu::VendorIndex& index : indexes) {
        add_once(choice.steps, {index});
    }
}

/// The installed torch as it is, with companions from where it came from.
void add_installed(Choice& choice, const Job& job) {
    if (!job.current.torch || !job.wishes.about(torch_name()).specifier.contains(job.current.torch->version())) {
        return;
    }
    for (const gpu::VendorIndex& origin : job.current.origins) {
        choice.steps.push_back({origin, true});
    }
    choice.steps.push_back({std::nullopt, true});
}

/// The indexes that the request names outright, and then those that its local version implies.
std::vector<gpu::VendorIndex> requested_indexes(const Job& job, const gpu::Hardware& hardware) {
    std::vector<gpu::VendorIndex> indexes = job.wishes.named;
    if (job.wishes.build_pin) {
        const auto* first = hardware.targets.empty() ? nullptr : job.catalogue.architecture(hardware.targets.front());
        base::add_each_once(indexes, indexes_with_build(job.catalogue, *job.wishes.build_pin->pin,
                                                        first ? first->family : "", job.system));
    }
    return indexes;
}

/// Those of `indexes` that can serve `hardware`. The others are recorded as refused.
std::vector<gpu::VendorIndex> sift(Choice& choice, const Job& job, const std::vector<gpu::VendorIndex>& indexes,
                                   const gpu::Hardware& hardware) {
    std::vector<gpu::VendorIndex> suited;
    for (const gpu::VendorIndex& index : indexes) {
        const auto rejection = gpu::check_index(job.catalogue, index, hardware, job.system);
        if (!rejection) {
            suited.push_back(index);
            continue;
        }
        std::string why = gpu::describe(*rejection);
        if (const auto& systems = index.entry->systems; systems.size() == 1 && systems.front() != job.system) {
            why = fmt::format("is {}-only, and {}", gpu::system_title(systems.front()), why);
        }
        choice.refused.push_back({index, std::move(why)});
    }
    return suited;
}

bool is_on(const Current& current, const std::vector<gpu::VendorIndex>& indexes) {
    return std::ranges::find_first_of(current.origins, indexes) != current.origins.end();
}

bool installed_meets_request(const Job& job) {
    const Wish& wish = job.wishes.about(torch_name());
    return !wish.is_exact() || (!wish.by_url && wish.specifier.contains(job.current.torch->version()));
}

Choice by_hold(const Job& job) {
    Choice choice{.decider = Decider::Hold, .hardware = hardware_on(job, job.current.runtime()), .enforce = false};
    add_installed(choice, job);
    return choice;
}

Choice by_index_option(const Job& job, const gpu::GpuSpec& spec) {
    const auto index =
        gpu::index_for_label(job.catalogue, spec.index, job.request.channel.value_or(gpu::Channel::Stable));
    if (!index) {
        throw base::not_found(fmt::format("the catalogue has no `{}` index on that channel", spec.index));
    }
    Choice choice{.decider = Decider::GpuOption,
                  .hardware = hardware_on(job, index->entry->runtime),
                  .enforce = false,
                  .only_toolkit = index->entry->runtime == gpu::Runtime::Cpu ? "" : spec.index,
                  .gpu = spec.index};
    const Current& current = job.current;
    const bool is_same_toolkit =
        current.torch && (current.toolkit->label == spec.index || current.memory.gpu == spec.index);
    const bool installed_suits = job.request.channel ? current.torch && is_on(current, {*index}) : is_same_toolkit;
    for (const gpu::VendorIndex& other : requested_indexes(job, choice.hardware)) {
        if (other != *index) {
            choice.refused.push_back({other, fmt::format("is not what `--gpu {}` asks for", spec.index)});
        }
    }
    choice.keeps_installed =
        installed_suits && job.wishes.names_backend() && !has(job.wishes.named, *index) && installed_meets_request(job);
    if (installed_suits && (choice.keeps_installed || !job.upgrades_torch())) {
        add_installed(choice, job);
    }
    add_indexes(choice, sift(choice, job, {*index}, {}));
    return choice;
}

Choice by_gpus(const Job& job, const gpu::GpuSpec& spec) {
    Choice choice{.decider = Decider::GpuOption, .hardware = hardware_for(job, spec), .gpu = spec.to_string()};
    const Current& current = job.current;
    const auto& channel = job.request.channel;
    const bool installed_suits =
        current.torch && !current.check(job.catalogue, choice.hardware, job.system) &&
        (!channel || (current.origins.empty() ? gpu::Channel::Stable : current.origins[0].entry->channel) == channel);

    // With no GPU to use, a GPU index could serve, but `auto` does not take it on its own.
    auto requested = sift(choice, job, requested_indexes(job, choice.hardware), choice.hardware);
    if (choice.hardware.runtime == gpu::Runtime::Cpu && !job.wishes.build_pin) {
        for (const gpu::VendorIndex& index : requested) {
            if (index.entry->runtime != gpu::Runtime::Cpu) {
                choice.refused.push_back({index, "is for a GPU that this machine cannot use"});
            }
        }
        std::erase_if(requested, [](const auto& index) { return index.entry->runtime != gpu::Runtime::Cpu; });
    }
    // Targets given beside an index only say which kernels to take from it.
    const bool index_refines = spec.kind == gpu::GpuSpec::Kind::Targets && !job.request.gpu_is_saved &&
                               job.wishes.requires_torch_set && !requested.empty() && !is_on(current, requested);
    choice.keeps_installed = installed_suits && !index_refines && job.wishes.names_backend() &&
                             !is_on(current, requested) && installed_meets_request(job);
    if (choice.keeps_installed || (installed_suits && !index_refines && !job.upgrades_torch())) {
        add_installed(choice, job);
    }
    add_indexes(choice, requested);
    if (installed_suits && !job.upgrades_torch()) {
        add_indexes(choice, current.origins);
    }
    if (!choice.hardware.targets.empty() || choice.hardware.runtime != gpu::Runtime::Rocm) {
        add_indexes(choice, gpu::rank_indexes(job.catalogue, choice.hardware, job.system, channel).ranked);
    }
    choice.users_stand_in = choice.hardware.runtime != gpu::Runtime::Mps;
    return choice;
}

Choice by_request(const Job& job) {
    const Wishes& wishes = job.wishes;
    const gpu::Runtime runtime =
        wishes.build_pin ? gpu::Toolkit::of(*wishes.build_pin->pin)->runtime : wishes.named.front().entry->runtime;
    // Files name a CUDA index for everyone, and count on Macs to fall through to PyPI.
    Choice choice{.decider = Decider::Request,
                  .hardware = hardware_on(job, runtime),
                  .enforce = job.system != spec::Os::MacOs,
                  .users_stand_in = !wishes.named.empty() && job.system != spec::Os::MacOs};
    const auto indexes = sift(choice, job, requested_indexes(job, choice.hardware), {});
    const bool is_installed = job.current.torch && wishes.build_pin &&
                              label_of(*wishes.build_pin->pin) == label_of(job.current.torch->version());
    if ((is_on(job.current, indexes) || (is_installed && wishes.named.empty())) && !job.upgrades_torch()) {
        add_installed(choice, job);
    }
    if (wishes.named.empty()) {
        choice.steps.emplace_back();
    }
    add_indexes(choice, indexes);
    return choice;
}

Choice by_environment(const Job& job) {
    const Current& current = job.current;
    Choice choice{.decider = Decider::Environment,
                  .hardware = hardware_on(job, current.runtime()),
                  .enforce = !current.origins.empty() || !current.memory.gpu.empty() ||
                             !label_of(current.torch->version()).empty(),
                  .users_stand_in = !current.origins.empty(),
                  .gpu = current.memory.gpu};
    if (!job.upgrades_torch()) {
        add_installed(choice, job);
    }
    add_indexes(choice, current.origins);
    return choice;
}

/// Whether consent to retarget applies: the request names a backend, and none that it names can serve the GPUs.
bool must_retarget(const Job& job) {
    if (!job.may_retarget() || (job.wishes.named.empty() && !job.wishes.build_pin)) {
        return false;
    }
    Choice scratch;
    const gpu::Hardware hardware = hardware_for(job, job.gpu_spec);
    return sift(scratch, job, requested_indexes(job, hardware), hardware).empty();
}

/// Whether the request only mentions an index in passing, as plug-ins' files do with a CUDA or CPU one, where obeying
/// it would take a working GPU away. `--index-url`, a pin or a forced reinstall shows that it is meant.
bool is_incidental(const Job& job) {
    const auto& index_url = job.request.wanted.index_url;
    if (!job.current.torch || job.wishes.build_pin || !installed_meets_request(job) ||
        job.request.reinstall.contains(torch_name()) ||
        (index_url && gpu::recognise_index(job.catalogue, *index_url))) {
        return false;
    }
    Choice scratch;
    const gpu::Hardware hardware = hardware_for(job, job.gpu_spec);
    return !job.current.check(job.catalogue, hardware, job.system) &&
           sift(scratch, job, job.wishes.named, hardware).empty();
}

Choice decide(const Job& job) {
    const gpu::GpuSpec& spec = job.gpu_spec;
    if (job.is_held(torch_name())) {
        return by_hold(job);
    }
    if (spec.kind == gpu::GpuSpec::Kind::Index) {
        return by_index_option(job, spec);
    }
    if (!job.request.gpu.empty() || job.request.channel || must_retarget(job)) {
        return by_gpus(job, spec);
    }
    const bool mentions_backend = !job.wishes.named.empty() || job.wishes.build_pin;
    if (job.current.exists() ? job.wishes.names_backend() && !is_incidental(job) : mentions_backend) {
        return by_request(job);
    }
    if (job.current.exists()) {
        return by_environment(job);
    }
    const auto& targets = job.wishes.device_targets;
    return {.hardware = targets.empty() ? hardware_for(job, {}) : gpu::hardware_of(job.catalogue, targets, {}),
            .enforce = false,
            .users_stand_in = false};
}

Choice completed(const Job& job, Choice choice) {
    if (choice.decider != Decider::Hold || choice.steps.empty()) {
        add_once(choice.steps, {});
    }
    // On a vendor's step it would pass for that vendor's build.
    if (job.wishes.names_default_build()) {
        std::erase_if(choice.steps, [](const Step& step) { return step.index.has_value(); });
        choice.users_stand_in = false;
    }
    if (job.request.wanted.no_index) {
        std::erase_if(choice.steps,
                      [&](const Step& step) { return step.index && !has(job.wishes.named, *step.index); });
        choice.users_stand_in = false;
    }
    return choice;
}

} // namespace

Choice choose(const Job& job) {
    return completed(job, decide(job));
}

Choice choose_by_hardware(const Job& job) {
    const gpu::GpuSpec& spec = job.gpu_spec;
    Job plain = job;
    plain.wishes.named.clear();
    plain.wishes.build_pin.reset();
    Choice choice = spec.kind == gpu::GpuSpec::Kind::Index ? by_index_option(plain, spec) : by_gpus(plain, spec);
    std::erase_if(choice.steps, [](const Step& step) { return step.stay; });
    return completed(job, std::move(choice));
}

} // namespace rwheel::ops::backend
