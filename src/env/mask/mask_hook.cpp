#include "env/mask/mask_hook.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::env {

extern const std::string_view mask_start_script;
extern const std::string_view mask_choice_script;
extern const std::string_view mask_override_script;

namespace {

struct HookFile {
    base::Path path;
    /// Nothing if it is not to be there.
    std::optional<std::string> content;

    [[nodiscard]] bool is_current() const { return base::read_file_if_present(path) == content; }
};

base::Path hook_package_of(const Environment& environment) {
    return environment.scheme.purelib / mask_hook_package;
}

/// In the order in which to write them. The last one starts the hook.
std::vector<HookFile> hook_files(const Environment& environment, const State& state,
                                 const std::optional<OverrideGuard>& guard) {
    const base::Path package = hook_package_of(environment);
    const auto mask = mask_in_force(environment, state);
    const bool guards = guard && !state.mask_is_off && !environment.is_detached();
    const auto only_if = [](bool is_wanted, std::string_view text) {
        return is_wanted ? std::optional(std::string(text)) : std::nullopt;
    };
    // Only a runtime with a variable of its own can be given a mask beside the program's.
    const bool notes_start = mask && mask->rivals.size() > 1;
    return {
        {package / "mask.json", only_if(mask.has_value(), mask ? mask->to_json().dump() : "")},
        {package / "choice.py", only_if(mask.has_value(), mask_choice_script)},
        {OverrideGuard::file_in(environment.scheme.purelib), only_if(guards, guards ? guard->to_json().dump() : "")},
        {package / "override.py", only_if(guards, mask_override_script)},
        {package / "__init__.py", only_if(mask || guards, mask_start_script)},
        {environment.scheme.purelib / "rwheel-gpu-mask.pth",
         only_if(mask || guards, notes_start ? "import _rwheel_gpu_mask; _rwheel_gpu_mask.note_start()\n"
                                             : "import _rwheel_gpu_mask\n")}};
}

/// As `count_taken_blindly` in choice.py has it.
bool counts_from_zero(std::string_view value) {
    std::size_t next = 0;
    return std::ranges::all_of(base::split(value, ','),
                               [&](std::string_view it) { return it == std::to_string(next++); });
}

} // namespace

std::optional<gpu::Mask> mask_in_force(const Environment& environment, const State& state) {
    return state.mask_is_off || environment.is_detached() ? std::nullopt : state.mask;
}

void update_mask_hook(const Environment& environment, const State& state, const std::optional<OverrideGuard>& guard,
                      bool is_fresh) {
    const base::Path package = hook_package_of(environment);
    const std::vector<HookFile> files = hook_files(environment, state, guard);
    if (!files.back().content) {
        base::remove_file(files.back().path);
        base::remove_tree(package);
        return;
    }
    if (!files.front().is_current()) {
        base::remove_file(package / "seen.json");
    }
    for (const HookFile& file : files) {
        if (!file.content) {
            base::remove_file(file.path);
        } else if (!file.is_current()) {
            base::write_file_atomically(file.path, *file.content);
        }
    }
    if (const auto mask = mask_in_force(environment, state); mask && is_fresh) {
        base::try_run({.program = environment.interpreter.executable,
                       .arguments = {"-I", base::to_text(package / "choice.py"), "keep", mask->value},
                       .time_limit = std::chrono::seconds(30)});
    }
}

void update_mask_hook(const Environment& environment, const State& state) {
    update_mask_hook(environment, state, OverrideGuard::in_force(environment.scheme.purelib));
}

bool mask_hook_is_outdated(const Environment& environment, const State& state) {
    const auto mask = mask_in_force(environment, state);
    return mask && base::read_json_or_null(hook_package_of(environment) / "seen.json")["value"].text() == mask->value &&
           !std::ranges::all_of(hook_files(environment, state, OverrideGuard::written_in(environment.scheme.purelib)),
                                &HookFile::is_current);
}

GuardOnTrial::GuardOnTrial(const Environment& environment, const State& state,
                           const std::optional<OverrideGuard>& guard)
    : environment_(environment), state_(state), before_(OverrideGuard::written_in(environment.scheme.purelib)),
      has_swapped_(guard && guard != before_) {
    if (has_swapped_) {
        base::try_on_disk([&] { update_mask_hook(environment, state, guard); });
    }
}

GuardOnTrial::~GuardOnTrial() {
    if (has_swapped_) {
        base::try_on_disk([&] { update_mask_hook(environment_, state_, before_); });
    }
}

void drop_inherited_mask() {
    const std::string inherited = base::variable("RWHEEL_GPU_MASK_SET").value_or("");
    if (const auto set = base::split_once(inherited, '='); set && base::variable(set->first) == set->second) {
        base::unset_variable(set->first);
    }
    constexpr std::string_view programs_variable = "CUDA_VISIBLE_DEVICES";
    if (const std::string taken = base::variable(programs_variable).value_or("");
        !taken.empty() && base::variable(gpu_is_unchosen.first) && counts_from_zero(taken)) {
        base::unset_variable(programs_variable);
    }
}

} // namespace rwheel::env
