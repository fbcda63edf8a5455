#include "backend/decide/decision.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/detect/selection.h"
#include "support/catch.h"
#include "support/cpython.h"

#include <algorithm>

using namespace rwheel;
using namespace rwheel::backend;

namespace {

/// All that a decision rests on, in words.
struct Case {
    /// A target, or nothing for a machine without a GPU.
    std::string card;
    /// Requirements, `-i=FOLDER` and `-e=FOLDER` for a main or an extra index of PyTorch's, and `-f=FOLDER` for an
    /// extra one in a file. `gpu=` gives `--gpu`, and `saved=` a saved one.
    std::string request;
    /// A version of torch, and `held` or `gpu=`, for what the environment remembers.
    std::string installed;
    std::string platform = "x86_64-manylinux_2_28";
};

Request request_of(std::string_view words) {
    Request request;
    for (const std::string_view word : base::split_words(words)) {
        const std::string value(word.substr(word.find('=') + 1));
        const std::string index = "https://download.pytorch.org/whl/" + value;
        if (word.starts_with("gpu=") || word.starts_with("saved=")) {
            request.goal.gpu = value;
            request.goal.gpu_is_saved = word.starts_with("saved=");
        } else if (word.starts_with("-i=")) {
            request.options.index_url = index;
        } else if (word.starts_with("-e=") || word.starts_with("-f=")) {
            request.options.extra_index_urls.push_back(index);
            request.options.indexes_from_files.resize(word.starts_with("-f=") ? 1 : 0, index);
        } else if (word == "retarget") {
            request.goal.retarget = true;
        } else if (word == "reinstall") {
            request.goal.reinstall.all = true;
        } else {
            request.goal.requirements.emplace_back(spec::UserRequirement::parse(word).value());
        }
    }
    return request;
}

gpu::Machine machine_with(const std::string& card, spec::Os system) {
    const catalogue::Catalogue& catalogue = catalogue::Catalogue::builtin();
    gpu::Machine machine{.nvidia_driver = *catalogue::DriverVersion::parse("590.48")};
    if (!card.empty()) {
        machine.devices.push_back(gpu::Device::of(catalogue, catalogue.architecture(card)->vendor, card));
    }
    gpu::select_devices(catalogue, machine, system, [](std::string_view) { return std::optional<std::string>(); });
    return machine;
}

struct Outcome {
    Reason reason;
    /// The first candidate: "keep", an index's name, or "users".
    std::string first;
    bool needs_drivers;
};

Outcome decided(const Case& given, bool drivers_were_asked = true, bool is_to_change = true) {
    const spec::Target target =
        test::cpython(*spec::Version::parse("3.12"), spec::Platform::parse(given.platform).value());
    env::Installed installed;
    env::State state;
    for (const std::string_view word : base::split_words(given.installed)) {
        if (word == "held") {
            state.holds.insert(torch_name());
        } else if (word.starts_with("gpu=")) {
            state.backend =
                Memory{.torch = installed.distributions.at(0).version().to_string(), .gpu = std::string(word.substr(4))}
                    .to_json();
        } else {
            const std::string metadata = fmt::format("Metadata-Version: 2.1\nName: torch\nVersion: {}\n", word);
            installed.distributions.push_back({spec::CoreMetadata::parse(metadata).value(), "nowhere/torch.dist-info"});
        }
    }
    const catalogue::Catalogue& catalogue = catalogue::Catalogue::builtin();
    const EnvironmentState environment{target, installed, state, is_to_change};
    const InstalledTorch torch = InstalledTorch::read(catalogue, environment);
    const gpu::Machine machine = machine_with(given.card, target.platform().os);

    const Request request = request_of(given.request);
    const Decision decision =
        decide({catalogue, environment, torch, request.options, request.goal}, {machine, drivers_were_asked});
    const Candidate& first = decision.candidates.at(0);
    const std::string place = first.index ? first.index->name : "users";
    return {decision.reason, first.keeps_torch ? "keep" : place, decision.needs_drivers};
}

} // namespace

TEST_CASE("a hold, `--gpu`, the request, the environment and the machine decide, in that order") {
    using enum Reason;
    const std::string windows = "windows";
    const std::string rocm = "2.12.0+rocm7.2";
    const std::tuple<Case, Reason, std::string> rows[] = {
        // Each row takes away what decided in the one before.
        {{"gfx1100", "torch -i=cu126 gpu=cpu", rocm + " held"}, Hold, "keep"},
        {{"gfx1100", "torch -i=cu126 gpu=cpu", rocm}, GpuOption, "cpu"},
        {{"gfx1100", "torch -i=cu126", rocm}, Request, "cu126"},
        {{"gfx1100", "torch", rocm}, Environment, "keep"},
        {{"gfx1100", "torch"}, Machine, "amd-stable"},
        {{"", "torch"}, Nothing, "users"},

        // The machine decides only where the default index's torch would leave its card idle.
        {{"sm_89", "torch"}, Nothing, "users"},
        {{"sm_89", "torch", "", windows}, Machine, "cu132"},
        {{"sm_61", "torch"}, Machine, "cu126"},
        {{"sm_61", "torch==2.6.0"}, Nothing, "users"},
        {{"sm_120", "torch==2.6.0"}, Machine, "cu132"},
        {{"xpu", "torch"}, Machine, "xpu"},
        {{"gfx803", "torch"}, Nothing, "users"},
        {{"gfx1033", "torch"}, Nothing, "users"},
        {{"gfx1100", "torch gpu=default"}, GpuOption, "users"},
        {{"gfx1100", "torch gpu=default", rocm}, GpuOption, "users"},
        {{"gfx1100", "torch saved=default", rocm}, Environment, "keep"},
        {{"gfx1100", "torch", "2.12.0"}, Environment, "keep"},

        // Torch counts as named with an index, a URL or a local version.
        {{"gfx1100", "torch==2.12.0+cpu"}, Request, "users"},
        {{"gfx1100", "torch@https://download.pytorch.org/whl/cpu/torch-2.12.0%2Bcpu-py3-none-any.whl"}, Request, "cpu"},
        {{"gfx1100", "timm -i=cpu", rocm}, Environment, "keep"},
        {{"gfx1100", "torch -e=cpu", rocm}, Environment, "keep"},
        {{"gfx1100", "torch -e=cpu reinstall", rocm}, Request, "cpu"},
        {{"gfx1100", "torch -f=cpu reinstall", rocm}, Environment, "keep"},
        {{"gfx1100", "torch -f=rocm7.1", rocm}, Request, "rocm7.1"},
        {{"gfx1100", "torch -i=cu126 retarget"}, Retarget, "amd-stable"},

        // `auto` is an order if it is given, and a preference if it is saved.
        {{"gfx1201", "torch -i=cu126 saved=auto", "", windows}, GpuOption, "amd-stable"},
        {{"gfx1201", "torch -i=cu118 gpu=auto", "", windows}, GpuOption, "amd-stable"},
        {{"gfx1201", "torch -i=cu118 saved=auto retarget", "", windows}, Request, "cu118"},
        {{"gfx1201", "torch saved=auto", "2.7.1+cu118", windows}, Environment, "keep"},
        {{"gfx1201", "torch-directml saved=auto", "", windows}, Nothing, "users"},
        {{"gfx902", "torch -e=cpu saved=auto retarget", "", windows}, Request, "cpu"},
        {{"gfx1100", "torch saved=auto", "2.12.0"}, GpuOption, "amd-stable"},
        {{"gfx1100", "torch saved=auto", "2.12.0 gpu=default"}, Environment, "keep"},
        {{"gfx1100", "torch -e=rocm7.1 saved=auto reinstall", rocm}, GpuOption, "keep"},
        {{"gfx1100", "torch -e=rocm7.1 gpu=gfx1100", rocm}, GpuOption, "rocm7.1"},
    };
    for (const auto& [given, reason, first] : rows) {
        CAPTURE(given.card, given.request, given.installed, given.platform);
        const Outcome outcome = decided(given);
        CHECK(outcome.reason == reason);
        CHECK(outcome.first == first);
    }
}

TEST_CASE("drivers are asked only if their answer could change the decision") {
    CHECK(decided({"sm_89", "torch gpu=auto"}, false).needs_drivers);
    CHECK_FALSE(decided({"sm_89", "torch gpu=auto", "2.12.0+cu130"}, false).needs_drivers);
    CHECK_FALSE(decided({"sm_89", "torch gpu=gfx1100"}, false).needs_drivers);
}

TEST_CASE("a lock follows the installed torch, but not the machine") {
    CHECK(decided({"gfx1100", "torch"}, true, false).first == "users");
    CHECK(decided({"gfx1100", "torch", "2.12.0+rocm7.2"}, true, false).first == "keep");
}
