#include "catalogue/toolkit.h"

#include "base/text/text.h"

#include <algorithm>
#include <array>

namespace rwheel::catalogue {
namespace {

struct RuntimeNames {
    Runtime runtime;
    std::string_view key;
    std::string_view title;
};

constexpr std::array<RuntimeNames, 5> runtimes{{
    {Runtime::Cpu, "cpu", "CPU"},
    {Runtime::Cuda, "cuda", "CUDA"},
    {Runtime::Rocm, "rocm", "ROCm"},
    {Runtime::Xpu, "xpu", "XPU"},
    {Runtime::Mps, "mps", "Metal"},
}};

const RuntimeNames& names_of(Runtime runtime) {
    return *std::ranges::find(runtimes, runtime, &RuntimeNames::runtime);
}

/// "cu128" is CUDA 12.8.
std::optional<Toolkit> parse_cuda(std::string_view segment) {
    const auto number = segment.starts_with("cu") ? base::parse_unsigned(segment.substr(2)) : std::nullopt;
    if (!number) {
        return std::nullopt;
    }
    return Toolkit{Runtime::Cuda, std::string(segment), spec::Version::from_release({*number / 10, *number % 10})};
}

/// `text` follows "rocm". The version is as many of its segments as form one: "7.2.0" of "7.2.0.lw.git7e1940d4".
Toolkit parse_rocm(std::string_view text) {
    for (std::string_view start = text;; start = start.substr(0, start.rfind('.'))) {
        const auto version = spec::Version::parse(start);
        if (version || !base::contains(start, ".")) {
            return {Runtime::Rocm, "rocm" + std::string(start), version ? std::optional(*version) : std::nullopt};
        }
    }
}

} // namespace

std::string_view runtime_key(Runtime runtime) {
    return names_of(runtime).key;
}

std::string_view runtime_title(Runtime runtime) {
    return names_of(runtime).title;
}

std::optional<Runtime> parse_runtime(std::string_view key) {
    const auto* found = std::ranges::find(runtimes, key, &RuntimeNames::key);
    return found == runtimes.end() ? std::nullopt : std::optional(found->runtime);
}

std::optional<Toolkit> Toolkit::parse(std::string_view local) {
    constexpr std::string_view rocm = "rocm";
    if (const std::size_t at = local.find(rocm); at != std::string_view::npos) {
        return parse_rocm(local.substr(at + rocm.size()));
    }
    const std::string_view first = local.substr(0, local.find('.'));
    if (const auto runtime = parse_runtime(first)) {
        return Toolkit{*runtime, std::string(first), std::nullopt};
    }
    return parse_cuda(first);
}

bool Toolkit::is_newer_than(const Toolkit& other) const {
    return version != other.version ? version > other.version : label > other.label;
}

} // namespace rwheel::catalogue
