#include "ops/build/toolchain.h"

#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/hardware.h"
#include "gpu/kernels.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

std::string value_of(const std::string& name, const Variables& variables) {
    return variables.contains(name) ? variables.at(name) : base::variable(name).value_or("");
}

/// In the order that torch looks, where a home that the user names has the last word.
std::optional<base::Path> find_gpu_compiler(catalogue::Runtime runtime, const Variables& variables) {
    using Texts = std::vector<std::string>;
    const bool is_cuda = runtime == catalogue::Runtime::Cuda;
    const std::string program = is_cuda ? "nvcc" : "hipcc";
    const auto in = [&](const base::Path& home) -> std::optional<base::Path> {
        for (const base::Path& file : {home / "bin" / program, home / "bin" / (program + ".exe")}) {
            if (base::exists(file)) {
                return file;
            }
        }
        return std::nullopt;
    };
    for (const std::string& name :
         is_cuda ? Texts{"CUDA_HOME", "CUDA_PATH"} : Texts{"ROCM_HOME", "ROCM_PATH", "HIP_PATH"}) {
        if (const std::string home = value_of(name, variables); !home.empty()) {
            return in(base::to_path(home));
        }
    }
    const auto on_path = base::find_program(program);
    return on_path ? on_path : in(is_cuda ? "/usr/local/cuda" : "/opt/rocm");
}

bool has_cxx_compiler(const Variables& variables) {
    if (!value_of("CXX", variables).empty()) {
        return true;
    }
    // setuptools finds Visual Studio through its installer, and not on PATH.
    const base::Path installer =
        base::to_path(base::variable("ProgramFiles(x86)").value_or("")) / "Microsoft Visual Studio";
    return base::host_is_windows()
               ? base::find_program("cl") || base::exists(installer)
               : base::find_program("c++") || base::find_program("g++") || base::find_program("clang++");
}

} // namespace

std::string missing_gpu_compiler(catalogue::Runtime runtime, const Variables& variables) {
    using enum catalogue::Runtime;
    if ((runtime != Cuda && runtime != Rocm) || find_gpu_compiler(runtime, variables)) {
        return "";
    }
    return runtime == Cuda ? "nvcc, from NVIDIA's CUDA toolkit" : "hipcc, from AMD's ROCm";
}

bool can_compile_for(const catalogue::Catalogue& catalogue, const std::string& target) {
    const catalogue::Runtime runtime = gpu::runtime_of_target(catalogue, target).value();
    const auto compiler = find_gpu_compiler(runtime, {});
    if (!compiler || runtime != catalogue::Runtime::Cuda) {
        return compiler.has_value();
    }
    const std::string codes = base::run({.program = *compiler, .arguments = {"--list-gpu-code"}}).output;
    return std::ranges::any_of(base::split_words(codes),
                               [&](std::string_view it) { return gpu::can_run(catalogue, target, it); });
}

void check_toolchain(const Recipe& recipe, std::string_view title, base::Reporter& reporter) {
    if (recipe.extension == nullptr) {
        return;
    }
    if (!has_cxx_compiler(recipe.variables)) {
        throw base::bad_input(fmt::format("cannot build {}: there is no C++ compiler", title),
                              base::host_is_windows()
                                  ? "install Visual Studio's Build Tools, with \"Desktop development with C++\""
                                  : "install g++, which on Debian and Ubuntu is in build-essential");
    }
    if (recipe.missing_toolkit.empty()) {
        return;
    }
    const auto& toolkit = recipe.situation.toolkit;
    const std::string remedy = fmt::format(
        "install it{}, and let {} name its folder", toolkit ? fmt::format(" in version {}", toolkit->series()) : "",
        recipe.situation.runtime == catalogue::Runtime::Cuda ? "CUDA_HOME" : "ROCM_HOME");
    if (!recipe.extension->builds_without_toolkit) {
        throw base::bad_input(fmt::format("cannot build {}: there is no {}", title, recipe.missing_toolkit), remedy);
    }
    reporter.warning(fmt::format("{} is built for the CPU alone, as there is no {}; for the GPU, {}, and install again "
                                 "with `--reinstall-package {}`",
                                 title, recipe.missing_toolkit, remedy, recipe.extension->name));
}

std::vector<MissingTool> missing_for_triton(const env::Interpreter& python) {
    std::vector<MissingTool> missing;
    const std::string named = base::variable("CC").value_or("");
    if (!named.empty() && !base::find_program(named) && !base::is_file(base::to_path(named))) {
        missing.push_back({fmt::format("CC names `{}`, which is no program", named), "correct CC, or unset it"});
    } else if (named.empty() && !python.is_windows() && !base::find_program("gcc") && !base::find_program("clang")) {
        // Its build for Windows brings a compiler along.
        missing.push_back({"there is no C compiler, gcc or clang, on PATH",
                           "install gcc, which on Debian and Ubuntu is in build-essential"});
    }
    const std::string series = python.target.markers().python_version;
    const base::Path home = python.base_executable.parent_path();
    const base::Path headers = python.is_windows()
                                   ? home / "include"
                                   : python.stdlib.parent_path().parent_path() / "include" / python.stdlib.filename();
    if (!base::exists(headers / "Python.h") || (python.is_windows() && !base::exists(home / "libs"))) {
        missing.push_back(
            python.is_windows()
                ? MissingTool{fmt::format("{} lacks Python's folders `include`, with Python.h, and `libs`",
                                          base::to_text(home)),
                              fmt::format("copy both there from an installation of Python {}", series)}
                : MissingTool{fmt::format("there is no Python.h in {}", base::to_text(headers)),
                              fmt::format("install Python's C headers, which on Debian and Ubuntu are in python{}-dev",
                                          series)});
    }
    return missing;
}

bool has_own_rocm(const Variables& variables) {
    return !value_of("ROCM_HOME", variables).empty() || !value_of("ROCM_PATH", variables).empty();
}

Variables set_up_rocm(const base::Path& python) {
    const auto ask = [&](std::vector<std::string> words) {
        words.insert(words.begin(), {"-m", "rocm_sdk"});
        const base::Outcome outcome = base::run({.program = python, .arguments = words});
        if (!outcome.succeeded()) {
            throw base::bad_input(
                fmt::format("AMD's compiler could not be set up: {}", base::printable(base::trim(outcome.errors))),
                "set ROCM_HOME to a ROCm that is installed on the system");
        }
        const auto lines = base::split_lines(base::trim(outcome.output));
        return lines.empty() ? "" : std::string(lines.back());
    };
    ask({"init"});
    const std::string root = ask({"path", "--root"});
    Variables variables{{"ROCM_HOME", root}, {"ROCM_PATH", root}, {"PATH", ask({"path", "--bin"})}};
    variables["CMAKE_PREFIX_PATH"] = ask({"path", "--cmake"});
    return variables;
}

} // namespace rwheel::ops
