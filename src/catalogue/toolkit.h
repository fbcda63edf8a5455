#pragma once

#include "spec/version.h"

#include <optional>
#include <string>
#include <string_view>

namespace rwheel::catalogue {

/// What a build of torch computes with.
enum class Runtime { Cpu, Cuda, Rocm, Xpu, Mps };

/// "cpu", "cuda", "rocm", "xpu" or "mps".
std::string_view runtime_key(Runtime runtime);
std::optional<Runtime> parse_runtime(std::string_view key);
/// "CPU", "CUDA", "ROCm", "XPU" or "Metal".
std::string_view runtime_title(Runtime runtime);

/// The toolkit that a wheel was built with, as its local version tells.
struct Toolkit {
    Runtime runtime = Runtime::Cpu;
    /// The same for every member of a set: "rocm10.0.0" for both `+rocm10.0.0` and `+git4cff872c.rocm10.0.0`.
    std::string label;
    /// 12.8 for "cu128". Absent where the label has none ("cpu", "rocmsdk20260116").
    std::optional<spec::Version> version;

    /// Nothing if `local` names no toolkit.
    static std::optional<Toolkit> parse(std::string_view local);
    static std::optional<Toolkit> of(const spec::Version& wheel) { return parse(wheel.local()); }

    /// By toolkit version, whereas PEP 440 compares labels as text and so puts `rocm10.1` below `rocm7.2`.
    [[nodiscard]] bool is_newer_than(const Toolkit& other) const;
    bool operator==(const Toolkit& other) const { return label == other.label; }
};

} // namespace rwheel::catalogue
