#pragma once

#include "ops/build/recipe.h"

/// The compilers that an extension needs, found before an hour is spent on it.
namespace rwheel::ops {

/// What to install, if the runtime's compiler is not on this machine; else empty. `variables` come before the
/// process's.
std::string missing_gpu_compiler(catalogue::Runtime runtime, const Variables& variables);

/// Whether this machine has the compiler for that card. NVIDIA's drops old cards, so it is asked.
bool can_compile_for(const catalogue::Catalogue& catalogue, const std::string& target);

/// Throws if a known extension cannot be built here, and warns if it can only for the CPU.
void check_toolchain(const Recipe& recipe, std::string_view title, base::Reporter& reporter);

struct MissingTool {
    std::string text;
    std::string remedy;
};

/// What triton lacks to compile the module with which it starts kernels, as it does at its first use.
std::vector<MissingTool> missing_for_triton(const env::Interpreter& python);

/// Whether the user has named a ROCm to build with.
bool has_own_rocm(const Variables& variables);

/// Expands `rocm[devel]` in the environment of `python`, and returns the variables that lead to it.
Variables set_up_rocm(const base::Path& python);

} // namespace rwheel::ops
