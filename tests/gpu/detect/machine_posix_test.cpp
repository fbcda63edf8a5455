#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "gpu/detect/probe.h"
#include "gpu/detect/questions.h"
#include "gpu/ranking.h"
#include "support/catch.h"
#include "support/folders.h"

#include <map>

using namespace rwheel;
using namespace rwheel::catalogue;
using namespace rwheel::gpu;
using test::contains;

namespace {

using Variables = std::map<std::string, std::string, std::less<>>;

/// What detection makes of these files and variables, both when it reads them and when it replays what it read.
Machine detect(const base::Json::Object& files, const Variables& variables = {}) {
    const base::TempDirectory root = test::scratch_directory();
    for (const auto& [path, content] : files) {
        base::write_file(root.path() / path, content.text());
    }
    const Machine read = detect_machine(Catalogue::builtin(), {.sysroot = root.path()});
    base::Json record = read.readings->to_json();
    const auto summary = [](const Machine& it) {
        return fmt::format("{}; {}; {}; {}", base::join(it.devices, ", "), base::join(it.selected(), ", "),
                           it.nvidia_driver ? it.nvidia_driver->to_string() : "", base::join(it.warnings(), ", "));
    };
    CHECK(summary(detect_machine(Catalogue::builtin(), {.report = {{record}}})) == summary(read));
    CHECK(Readings(root.path()).confirm(read.readings->lookups()));
    base::write_file(root.path() / "sys/bus/pci/devices/0000:99:00.0/class", "0x030000");
    CHECK_FALSE(Readings(root.path()).confirm(read.readings->lookups()));
    record.set("variables", base::Json::Object(variables.begin(), variables.end()));
    return detect_machine(Catalogue::builtin(), {.report = {{record}}});
}

base::Json::Object files_of(const std::string& machine) {
    const base::Path description = test::source_path("fixtures/hardware/" + machine + ".json");
    return base::Json::parse(base::read_file(description)).value()["machine"]["files"].members();
}

std::string chosen(const Machine& machine) {
    return hardware_of(Catalogue::builtin(), machine).to_string();
}

/// A GTX 1060's machine, after its driver has answered as this script does.
Machine ask(const std::string& script) {
    Machine machine = detect(files_of("gtx-1060"));
    const std::chrono::seconds limit(contains(script, "sleep") ? 1 : 60);
    adopt_nvidia_answer(ask_nvidia_driver("/bin/sh", {"-c", script}, limit), machine);
    return machine;
}

} // namespace

TEST_CASE("each described machine selects the GPU that its owner would") {
    const std::tuple<std::string, std::size_t, std::string> rows[] = {
        {"no-gpu", 0, "the CPU"},         {"wsl2", 0, "the CPU"},
        {"rx-7900-xtx", 1, "gfx1100"},    {"rx-6800-no-driver", 1, "gfx1030"},
        {"strix-halo", 1, "gfx1151"},     {"steam-deck", 1, "the CPU"},
        {"rx-580", 1, "gfx803"},          {"igpu-and-rx-9060-xt", 2, "gfx1200"},
        {"mi210-container", 1, "gfx90a"}, {"two-radeons", 2, "gfx1100, gfx1201"},
        {"gtx-1060", 1, "sm_61"},         {"rtx-4090", 2, "sm_89"},
        {"arc-b580", 1, "xpu"},           {"rtx-3060-old-driver", 2, "sm_86"},
        {"intel-uhd", 1, "the CPU"},
    };
    for (const auto& [name, count, expected] : rows) {
        CAPTURE(name);
        const Machine machine = detect(files_of(name));
        CHECK(machine.devices.size() == count);
        CHECK(chosen(machine) == expected);
    }
}

TEST_CASE("NVIDIA's driver version is read in both of its layouts") {
    CHECK(detect(files_of("rtx-4090")).nvidia_driver->to_string() == "580.95.05");
    CHECK(detect(files_of("rtx-3060-old-driver")).nvidia_driver->to_string() == "550.54.14");
    CHECK(detect(files_of("gtx-1060")).devices[0].name == "NVIDIA GeForce GTX 1060 6GB");
}

TEST_CASE("masks hide devices as the runtimes do") {
    const std::pair<Variables, std::string> rows[] = {
        {{{"HIP_VISIBLE_DEVICES", "0"}}, "gfx1036"},
        {{{"HIP_VISIBLE_DEVICES", "0, 1"}}, "gfx1200"},
        {{{"HIP_VISIBLE_DEVICES", ""}}, "the CPU"},
        {{{"HIP_VISIBLE_DEVICES", "-1"}}, "the CPU"},
        {{{"HIP_VISIBLE_DEVICES", "0,7,1"}}, "gfx1036"},
        {{{"CUDA_VISIBLE_DEVICES", "0"}}, "gfx1036"},
        {{{"CUDA_VISIBLE_DEVICES", "0"}, {"HIP_VISIBLE_DEVICES", "1"}}, "gfx1200"},
        {{{"ROCR_VISIBLE_DEVICES", "1"}, {"HIP_VISIBLE_DEVICES", "0"}}, "gfx1200"},
        {{{"ROCR_VISIBLE_DEVICES", "GPU-000000abcdef0001"}}, "gfx1036"},
    };
    for (const auto& [variables, expected] : rows) {
        CAPTURE(variables.begin()->first, variables.begin()->second);
        CHECK(chosen(detect(files_of("igpu-and-rx-9060-xt"), variables)) == expected);
    }
}

TEST_CASE("a card that the catalogue lacks is named by the driver or by its graphics block") {
    CHECK(chosen(detect({{"sys/class/kfd/kfd/topology/nodes/1/properties", "gfx_target_version 130001\n"}})) ==
          "gfx1301");

    const std::string card = "sys/class/drm/card0/device/";
    const std::string block = card + "ip_discovery/die/0/GC/0/";
    CHECK(chosen(detect({{card + "vendor", "0x1002\n"},
                         {card + "device", "0xffff\n"},
                         {"sys/class/drm/card0-DP-1/device/vendor", "0x1002\n"},
                         {block + "major", "11\n"},
                         {block + "minor", "0\n"},
                         {block + "revision", "1\n"}})) == "gfx1103");
}

TEST_CASE("a container without /dev/kfd is told so") {
    CHECK(detect(files_of("rx-7900-xtx")).warnings().empty());
    CHECK(contains(detect(files_of("mi210-container")).warnings().at(0), "/dev/kfd"));
}

TEST_CASE("in a container that was given only the Radeon, the host's NVIDIA card is passed over") {
    base::Json::Object files = files_of("rx-7900-xtx");
    std::ranges::copy(files_of("gtx-1060"), std::back_inserter(files));
    std::erase_if(files, [](const auto& file) { return file.first == "dev/nvidiactl"; });
    CHECK(chosen(detect(files)) == "gfx1100");
    files.emplace_back("dev/nvidiactl", "");
    CHECK(chosen(detect(files)) == "sm_61");
}

TEST_CASE("Windows's device ids are understood, and virtual adapters skipped") {
    const Catalogue& catalogue = Catalogue::builtin();
    CHECK(device_from_pnp_id(catalogue, R"(PCI\VEN_1002&DEV_7550&SUBSYS_54171849&REV_C0)")->target == "gfx1201");
    CHECK_FALSE(device_from_pnp_id(catalogue, R"(PCI\VEN_1414&DEV_008E)"));
    CHECK_FALSE(device_from_pnp_id(catalogue, R"(ROOT\BASICDISPLAY\0000)"));
}

TEST_CASE("a driver that crashes, hangs or fails costs only its answer") {
    const std::pair<std::string, std::string> rows[] = {
        {"kill -SEGV $$", "failed"},
        {"exec sleep 60", "hung"},
        {"echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18", "version mismatch"},
    };
    for (const auto& [script, told] : rows) {
        CAPTURE(script);
        const Machine machine = ask(script);
        CHECK(machine.devices.at(0).target == "sm_61");
        CHECK(contains(machine.warnings().at(0), told));
    }
}

TEST_CASE("the driver's answer replaces what the files told, even if it crashes afterwards") {
    const Machine machine =
        ask("echo 'NVIDIA L4, GPU-1, 8.9, 590.48.01'; echo 'NVIDIA T4, GPU-2, 7.5, 590.48.01'; kill -SEGV $$");
    CHECK(base::join(machine.devices, ", ") == "NVIDIA L4 (sm_89), NVIDIA T4 (sm_75)");
    CHECK(machine.nvidia_driver->to_string() == "590.48.01");
    CHECK(machine.warnings().empty());
}

TEST_CASE("a driver that is too old to be asked leaves the card to its PCI id") {
    const Machine machine = ask(R"(echo 'Field "compute_cap" is not a valid field to query.'; exit 2)");
    CHECK(machine.devices.at(0).target == "sm_61");
    CHECK(machine.warnings().empty());
}

TEST_CASE("an override of the target is pointed out only where it is set and its vendor's card is used") {
    const Variables overridden{{"HSA_OVERRIDE_GFX_VERSION", "10.3.0"}};
    CHECK(contains(detect(files_of("rx-7900-xtx"), overridden).warnings().at(0), "HSA_OVERRIDE_GFX_VERSION makes"));
    CHECK(detect(files_of("rx-7900-xtx"), {{"HSA_OVERRIDE_GFX_VERSION", ""}}).warnings().empty());
    CHECK(detect(files_of("gtx-1060"), overridden).warnings().empty());
}
