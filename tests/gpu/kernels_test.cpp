#include "gpu/kernels.h"

#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::catalogue;
using namespace rwheel::gpu;

TEST_CASE("each kind of code serves the cards that its vendor says") {
    const std::tuple<const char*, const char*, bool> rows[] = {
        {"sm_86", "sm_80", true},           {"sm_80", "sm_86", false},
        {"sm_90", "sm_89", false},          {"sm_120", "sm_100", false},
        {"sm_90", "sm_90a", true},          {"sm_121", "sm_120a", false},
        {"sm_103", "sm_100f", true},        {"sm_120", "compute_75", true},
        {"sm_70", "compute_75", false},     {"sm_100", "compute_90a", false},
        {"sm_103", "compute_100f", true},   {"sm_120", "compute_100f", false},
        {"gfx1100", "gfx1100", true},       {"gfx1031", "gfx1030", false},
        {"gfx1151", "gfx11-generic", true}, {"gfx1201", "gfx11-generic", false},
        {"gfx90a", "gfx9-generic", false},  {"gfx1010", "gfx10-3-generic", false},
        {"gfx1201", "amdgcnspirv", true},   {"gfx1300", "gfx13-generic", true},
        {"gfx1100", "compute_75", false},   {"sm_89", "amdgcnspirv", false}};
    for (const auto& [card, code, expected] : rows) {
        CAPTURE(card, code);
        CHECK(can_run(Catalogue::builtin(), card, code) == expected);
    }
}

TEST_CASE("a release lacks kernels only if it has some, and none for any of the cards") {
    using Kind = KernelFit::Kind;
    const auto fit = [](const wheel::GpuCode& code, const std::vector<std::string>& cards) {
        return KernelFit::of(Catalogue::builtin(), code, cards);
    };
    const wheel::GpuCode code{{"a.so", {{"sm_90a", 1}}}, {"b.so", {{"compute_120", 1}, {"sm_100", 1}}}};
    CHECK(fit({{"a.so"}}, {"sm_89"}).kind == Kind::Unknown);
    CHECK(fit(code, {}).kind == Kind::Unknown);
    CHECK(fit(code, {"xpu"}).kind == Kind::Unknown);
    CHECK(fit(code, {"sm_89", "sm_121"}).kind == Kind::Served);
    CHECK(fit(code, {"sm_89"}).text == "has no kernels for sm_89, only for sm_90a, sm_100 and sm_120 (PTX)");
    CHECK(fit(code, {"gfx1201"}).text == "has no kernels for gfx1201, only for NVIDIA's GPUs");
}

TEST_CASE("the vendors' libraries and torch's rare kernels do not speak for a release") {
    const Catalogue& catalogue = Catalogue::builtin();
    const wheel::GpuCode code{{"torch/lib/torch_cuda.dll", {{"sm_80", 475}, {"sm_121a", 1}}},
                              {"torch/lib/cublas64_12.dll", {{"sm_50", 9}}},
                              {"x.libs/libnvjpeg.36e11081.so.13", {{"sm_75", 9}}},
                              {"torch/lib/libcustom.so", {{"sm_60", 1}}}};
    const auto kernels = [&](const char* name) {
        return describe_kernels(kernels_in(
            own_code(catalogue, catalogue.gpu_use_of(*spec::PackageName::parse(name), spec::Version()), code)));
    };
    CHECK(kernels("torch") == "sm_80");
    CHECK(kernels("other") == "sm_60, sm_80 and sm_121a");
}

TEST_CASE("libraries are missing only if every alternative lacks some") {
    using Files = std::vector<std::string>;
    const auto missing = [](const wheel::GpuCode& code, std::string_view ending) {
        return missing_libraries(Catalogue::builtin(), {}, code, {.runtime = Runtime::Cuda},
                                 [&](const std::string& it) { return it.ends_with(ending); });
    };
    const wheel::GpuCode for_each_toolkit{{"cuda118.so", {{"sm_80", 1}}, {"libcublas.so.11", "libc.so.6"}},
                                          {"cuda126.so", {{"sm_80", 1}}, {"libcublas.so.12"}},
                                          {"rocm72.so", {{"gfx1100", 1}}, {"libhipblas.so.3"}}};
    CHECK(missing(for_each_toolkit, ".11").empty());
    CHECK(missing(for_each_toolkit, ".13") == Files{"libcublas.so.12"});

    const wheel::GpuCode loads_late{{"a.so", {}, {}, {"libcublas.so.12", "libcublas.so.13", "libcudart.so.12"}}};
    CHECK(missing(loads_late, ".13").empty());
    CHECK(missing(loads_late, ".11") == Files{"libcublas.so.13"});
}
