#include "env/mask/mask_hook.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/text.h"

namespace rwheel::env {

extern const std::string_view mask_start_script;
extern const std::string_view mask_choice_script;

std::optional<gpu::Mask> mask_in_force(const Environment& environment, const State& state) {
    return state.mask_is_off || environment.is_detached() ? std::nullopt : state.mask;
}

void update_mask_hook(const Environment& environment, const State& state, bool is_fresh) {
    const base::Path path_file = environment.scheme.purelib / "rwheel-gpu-mask.pth";
    const base::Path package = environment.scheme.purelib / "_rwheel_gpu_mask";
    const auto mask = mask_in_force(environment, state);
    if (!mask) {
        base::remove_file(path_file);
        base::remove_tree(package);
        return;
    }
    const std::pair<base::Path, std::string> files[] = {{package / "__init__.py", std::string(mask_start_script)},
                                                        {package / "choice.py", std::string(mask_choice_script)},
                                                        {package / "mask.json", mask->to_json().dump()},
                                                        {path_file, "import _rwheel_gpu_mask\n"}};
    for (const auto& [path, content] : files) {
        if (base::read_file_if_present(path) != content) {
            base::remove_file(package / "seen.json");
            base::write_file_atomically(path, content);
        }
    }
    if (is_fresh) {
        base::try_run({.program = environment.interpreter.executable,
                       .arguments = {"-I", base::to_text(package / "choice.py"), "keep", mask->value},
                       .time_limit = std::chrono::seconds(30)});
    }
}

void drop_inherited_mask() {
    const std::string inherited = base::variable("RWHEEL_GPU_MASK_SET").value_or("");
    if (const auto set = base::split_once(inherited, '='); set && base::variable(set->first) == set->second) {
        base::unset_variable(set->first);
    }
}

} // namespace rwheel::env
