#include "gpu/ranking.h"

#include "base/text/format.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::catalogue;
using namespace rwheel::gpu;
using spec::Os;

namespace {

const Catalogue& builtin() {
    return Catalogue::builtin();
}

std::vector<std::string> ranked(std::string_view gpus, Os system, const char* driver = nullptr,
                                std::optional<Channel> channel = {}) {
    const auto version = driver ? std::optional(*DriverVersion::parse(driver)) : std::nullopt;
    const Hardware hardware = hardware_of(builtin(), GpuSpec::parse(gpus, builtin())->targets, version);
    std::vector<std::string> names;
    for (const VendorIndex& index : rank_indexes(builtin(), hardware, system, channel).ranked) {
        names.push_back(index.name);
    }
    return names;
}

} // namespace

TEST_CASE("the best index follows the card, the system and the driver") {
    CHECK(ranked("gfx1201", Os::Linux).at(0) == "amd-stable");
    CHECK(ranked("gfx1201", Os::Linux, nullptr, Channel::Nightly).at(0) == "amd-nightly");
    CHECK(ranked("gfx906", Os::Linux).at(0) == "rocm6.3");
    CHECK(ranked("gfx906", Os::Windows).at(0) == "amd-nightly");
    CHECK(ranked("gfx906", Os::Windows, nullptr, Channel::Stable).empty());
    CHECK(ranked("gfx942", Os::Windows).empty());
    CHECK(ranked("gfx803", Os::Linux).empty());
    CHECK(ranked("sm_61", Os::Linux, "580.95").at(0) == "cu126");
    CHECK(ranked("sm_89", Os::Linux, "580.95").at(0) == "cu132");
    CHECK(ranked("sm_89", Os::Linux, "550.54").at(0) == "cu126");
    CHECK(ranked("sm_120", Os::Windows, "572.16").at(0) == "cu129");
    CHECK(ranked("sm_75", Os::Linux, "470.1") == std::vector<std::string>{"cu118"});
    CHECK(ranked("sm_61,sm_120", Os::Linux).empty());
    CHECK(ranked("xpu", Os::Windows) == std::vector<std::string>{"xpu"});
}

TEST_CASE("a per-family index is ranked only where one family covers every card") {
    CHECK(base::join(ranked("gfx1031,gfx1036", Os::Windows), " ") ==
          "amd-stable amd-multi-arch amd-family/gfx103X-all");
    CHECK(base::join(ranked("gfx1031,gfx1201", Os::Windows), " ") == "amd-stable amd-multi-arch");
}

TEST_CASE("a vendor's index is recognised from any URL in it") {
    const std::pair<std::string, std::string> rows[] = {
        {"https://download.pytorch.org/whl/rocm6.3", "rocm6.3"},
        {"https://download.pytorch.org/whl/rocm5.7/", "rocm5.7"},
        {"https://download.pytorch.org/whl/nightly/cu130", "nightly/cu130"},
        {"https://download-r2.pytorch.org/whl/cu126/torch-2.12.0%2Bcu126-cp313-cp313-win_amd64.whl", "cu126"},
        {"https://stable.repo.amd.com/rocm/pytorch/whl-next/torch/", "amd-stable"},
        {"https://rocm.nightlies.amd.com/v2-staging/gfx110X-dgpu", "amd-family-nightly/gfx110X-dgpu"},
        {"https://therock-nightly-python.s3.us-east-2.amazonaws.com/gfx1151/index.html", "therock-flat/gfx1151"},
        {"https://repo.radeon.com/rocm/manylinux/rocm-rel-6.4.1", "radeon-linux/6.4.1"},
        {"https://download.pytorch.org/whl/torch_stable.html", ""},
        {"https://download.pytorch.org/whl/", ""},
        {"https://download.pytorch.org.example.com/whl/cpu", ""},
        {"https://repo.amd.com/rocm/whl/", ""},
    };
    for (const auto& [url, name] : rows) {
        CAPTURE(url);
        const auto index = recognise_index(builtin(), url);
        CHECK((index ? index->name : "") == name);
    }
}

TEST_CASE("values of --gpu") {
    for (const auto* good : {"auto", "cpu", "xpu", "gfx1100,gfx1201", "sm_61", "cu126", "rocm7.2", "gfx1301"}) {
        CHECK(GpuSpec::parse(good, builtin())->to_string() == good);
    }
    CHECK(GpuSpec::parse(" GFX90A:sramecc+:xnack-", builtin())->to_string() == "gfx90a");
    for (const auto* bad : {"", "rocm", "cuda", "7.2", "gfx9999", "gfx110", "gfx11000", "gfx1100,", "gfx1100,sm_86",
                            "cpu,gfx1100", "cu"}) {
        CAPTURE(bad);
        CHECK_FALSE(GpuSpec::parse(bad, builtin()));
    }
    CHECK(test::contains(GpuSpec::parse("gfx120X-all", builtin()).error().hint(), "gfx1200, gfx1201"));
}

TEST_CASE("every member of a set has the same toolkit, and toolkits order by version") {
    const std::pair<std::string, std::string> rows[] = {
        {"git4cff872c.rocm10.0.0", "rocm10.0.0"},
        {"rocm7.2.0.lw.git7e1940d4", "rocm7.2.0"},
        {"rocm7.13.0a20260423", "rocm7.13.0a20260423"},
        {"rocmsdk20260116", "rocmsdk20260116"},
        {"devrocm7.12.0.dev0.7c39803", "rocm7.12.0.dev0"},
        {"cpu.cxx11.abi", "cpu"},
        {"cu128", "cu128"},
    };
    for (const auto& [local, label] : rows) {
        CHECK(Toolkit::parse(local)->label == label);
    }
    CHECK_FALSE(Toolkit::parse("git4cff872c"));
    CHECK(Toolkit::parse("rocm10.1.0")->is_newer_than(*Toolkit::parse("rocm7.14.0")));
    CHECK(Toolkit::parse("rocm10.1.0")->is_newer_than(*Toolkit::parse("rocm10.1.0a20260811")));
}
