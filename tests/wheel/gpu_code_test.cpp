#include "wheel/gpu_code/gpu_code.h"

#include "base/lists.h"
#include "support/catch.h"
#include "support/folders.h"
#include "support/text_source.h"

#include <random>

using namespace rwheel;

namespace {

std::string compiled(const std::string& name) {
    return base::read_file(test::source_path("fixtures/gpu_code/" + name));
}

wheel::Binary binary_of(std::string_view bytes) {
    test::TextSource source(bytes);
    return wheel::Binary::read(source);
}

const std::map<std::string, wheel::KernelCounts>& compiled_for() {
    static const std::map<std::string, wheel::KernelCounts> table{
        {"sm_90.so", {{"sm_90", 1}}},
        {"several.so", {{"sm_80", 1}, {"sm_90a", 1}, {"sm_100f", 1}, {"compute_120", 1}}},
        {"gfx1030.so", {{"gfx90a", 1}, {"gfx1030", 1}}},
        {"gfx1201.so", {{"gfx1201", 2}, {"gfx11-generic", 1}}},
        {"gfx1100.dll", {{"gfx1100", 1}}},
        {"gfx1100.hsaco", {{"gfx1100", 1}}}};
    return table;
}

} // namespace

TEST_CASE("a binary tells the targets that its compiler was given") {
    for (const auto& [name, kernels] : compiled_for()) {
        CAPTURE(name);
        CHECK(binary_of(compiled(name)).kernels == kernels);
    }
}

TEST_CASE("a binary tells the libraries that it is linked with, and those that it loads later") {
    CHECK(base::has(binary_of(compiled("several.so")).imports, "libcudart.so.13"));
    CHECK(binary_of(compiled("gfx1100.dll")).imports == std::vector<std::string>{"amdhip64_7.dll"});
    CHECK(binary_of(compiled("loads_cublas.so")).mentions == std::vector<std::string>{"libcublas.so.12"});
}

TEST_CASE("a kernel pack tells its targets") {
    using namespace std::string_literals;
    const std::string header = "KPAK\1\0\0\0\24\0\0\0\0\0\0\0blob"s;
    const std::string pack =
        header + "\203\252group_name\245torch\252gfx_arches\222\247gfx1201\255gfx90a:xnack+\243toc\200";
    CHECK(binary_of(pack).kernels == wheel::KernelCounts{{"gfx1201", 1}, {"gfx90a", 1}});
    CHECK(binary_of(header).kernels.empty());
}

TEST_CASE("a bundle may be compressed with zlib, and have the first header") {
    using namespace std::string_literals;
    const std::string id = "hip-amdgcn-amd-amdhsa-gfx906";
    const auto number = [](std::size_t value) { return static_cast<char>(value) + "\0\0\0\0\0\0\0"s; };
    const std::string table =
        "__CLANG_OFFLOAD_BUNDLE__" + number(1) + number(84) + number(1) + number(id.size()) + id + "x";
    const auto size = static_cast<char>(table.size());
    const std::string stored_block = "\170\1\1"s + size + '\0' + static_cast<char>(~size) + '\377' + table;
    CHECK(binary_of("CCOB\1\0\0\0"s + std::string(12, '\0') + stored_block).kernels ==
          wheel::KernelCounts{{"gfx906", 1}});
}

TEST_CASE("a binary that is cut short tells all of its kernels or none") {
    for (const auto& [name, kernels] : compiled_for()) {
        const std::string whole = compiled(name);
        for (std::size_t size = 0; size < whole.size(); size += 37) {
            const wheel::KernelCounts found = binary_of(std::string_view(whole).substr(0, size)).kernels;
            CAPTURE(name, size);
            REQUIRE((found.empty() || found == kernels));
        }
    }
}

TEST_CASE("no damage makes the reader leave a binary") {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): a failure must repeat
    for (const auto& [name, kernels] : compiled_for()) {
        const std::string whole = compiled(name);
        for (int round = 0; round < 200; ++round) {
            std::string damaged = whole;
            for (int i = 0; i < 40; ++i) {
                damaged[random() % damaged.size()] = static_cast<char>(random() % 2 == 0 ? 0xff : random());
            }
            CAPTURE(name, round);
            REQUIRE_NOTHROW(binary_of(damaged));
        }
    }
}
