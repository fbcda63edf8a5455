#pragma once

#include "base/text/json.h"
#include "catalogue/catalogue.h"

namespace rwheel::gpu {

/// What an extension was compiled for. A part that is absent limits nothing.
struct Fit {
    /// Best first.
    enum class Grade {
        Exact,
        /// Another minor version of the toolkit, or a build whose label promises later torches.
        Compatible,
        /// It may load; only trying tells.
        Doubtful,
        Unfit,
    };

    std::optional<catalogue::Runtime> runtime;
    /// 12 for `cu12`, and 12.6 for `cu126`.
    std::optional<spec::Version> toolkit;
    /// Two numbers, as patch releases keep the ABI.
    std::optional<spec::Version> torch;
    bool torch_is_floor = false;
    std::optional<bool> cxx11_abi;
    /// Patterns, such as `gfx12*`.
    std::vector<std::string> targets;
    /// For a build made here, the very torch that it saw.
    std::optional<spec::Version> built_with;

    /// Reads a local version: `cu12torch2.4cxx11abifalse`, `cu.13.0.torch.2.13`, `pt211cu128`, `torch2130cu132`.
    static Fit parse(std::string_view local);
    /// That of a build for exactly this torch and toolkit, and any GPU.
    static Fit of(const catalogue::Situation& situation);
    static Fit from_json(const base::Json& json);
    [[nodiscard]] base::Json to_json() const;

    /// Builds for `stable_from` or a later torch are known to load on still later ones at times.
    [[nodiscard]] Grade grade(const catalogue::Situation& situation,
                              const std::optional<spec::Version>& stable_from = {}) const;
    /// "CUDA 12.6 and torch 2.10".
    [[nodiscard]] std::string to_string() const;
    /// In the commonest spelling: "cu126torch2.10".
    [[nodiscard]] std::string label() const;
};

/// `torch._C._GLIBCXX_USE_CXX11_ABI` of that torch on Linux.
bool has_cxx11_abi(const catalogue::Situation& situation);

} // namespace rwheel::gpu
