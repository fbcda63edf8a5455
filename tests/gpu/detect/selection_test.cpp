#include "gpu/detect/selection.h"

#include "base/text/text.h"
#include "gpu/detect/probe.h"
#include "gpu/hardware.h"
#include "support/catch.h"

#include <map>

using namespace rwheel;
using namespace rwheel::catalogue;
using namespace rwheel::gpu;

namespace {

using Settings = std::map<std::string, std::string, std::less<>>;

Device card(std::uint16_t vendor, std::uint16_t id) {
    return device_from_pci(Catalogue::builtin(), vendor, id).value();
}

Device disabled(Device device) {
    device.is_disabled = true;
    return device;
}

/// The targets that builds are chosen for.
std::string selection(std::vector<Device> devices, spec::Os system = spec::Os::Linux, const Settings& variables = {}) {
    Machine machine{.devices = std::move(devices), .nvidia_driver = *DriverVersion::parse("590.48")};
    select_devices(Catalogue::builtin(), machine, system, [&](std::string_view name) {
        const auto found = variables.find(name);
        return found == variables.end() ? std::nullopt : std::optional(found->second);
    });
    return hardware_of(Catalogue::builtin(), machine).to_string();
}

struct Cards {
    Device ryzen_graphics = card(0x1002, 0x164e);
    Device radeon_890m = card(0x1002, 0x150e);
    Device rx_9070 = card(0x1002, 0x7550);
    Device gt_1030 = card(0x10de, 0x1d01);
    Device tesla_p40 = card(0x10de, 0x1b38);
    Device rtx_3090 = card(0x10de, 0x2204);
    Device rtx_5090 = card(0x10de, 0x2b85);
    Device arc_b580 = card(0x8086, 0xe20b);
    Device arc_140v = card(0x8086, 0x64a0);
};

} // namespace

TEST_CASE_METHOD(Cards, "the card that is best for computing is selected, whoever made it") {
    CHECK(selection({gt_1030, rx_9070}) == "gfx1201");
    CHECK(selection({gt_1030}) == "sm_61");
    CHECK(selection({radeon_890m, arc_b580}) == "xpu");
    CHECK(selection({radeon_890m, rx_9070}) == "gfx1201");
    CHECK(selection({radeon_890m, gt_1030}) == "gfx1150");
    CHECK(selection({arc_140v, rx_9070}) == "gfx1201");
}

TEST_CASE_METHOD(Cards, "a disabled card counts only if there is no other") {
    CHECK(selection({disabled(rtx_3090), rx_9070}, spec::Os::Windows) == "gfx1201");
    CHECK(selection({disabled(rtx_3090)}, spec::Os::Windows) == "sm_86");
    CHECK(selection({disabled(ryzen_graphics), rx_9070}, spec::Os::Windows, {{"HIP_VISIBLE_DEVICES", "0"}}) ==
          "gfx1201");
}

TEST_CASE_METHOD(Cards, "where the runtime's order is unknown, a number keeps every card that it may mean") {
    for (const char* number : {"0", "1"}) {
        CHECK(selection({ryzen_graphics, rx_9070}, spec::Os::Windows, {{"HIP_VISIBLE_DEVICES", number}}) ==
              "gfx1036, gfx1201");
    }
    CHECK(selection({ryzen_graphics, rx_9070}, spec::Os::Windows, {{"HIP_VISIBLE_DEVICES", "-1"}}) == "the CPU");
    CHECK(selection({tesla_p40, rtx_3090}, spec::Os::Linux, {{"CUDA_VISIBLE_DEVICES", "0"}}) == "sm_61, sm_86");
}

TEST_CASE_METHOD(Cards, "CUDA numbers the fastest card first, unless it is told to go by the bus") {
    CHECK(selection({tesla_p40, rtx_5090}, spec::Os::Linux, {{"CUDA_VISIBLE_DEVICES", "0"}}) == "sm_120");
    CHECK(selection({tesla_p40, rtx_5090}, spec::Os::Linux,
                    {{"CUDA_VISIBLE_DEVICES", "0"}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}}) == "sm_61");
}

TEST_CASE_METHOD(Cards, "variables that only Linux's runtime reads mean nothing on Windows") {
    const Settings variables{{"ROCR_VISIBLE_DEVICES", "-1"}, {"HSA_OVERRIDE_GFX_VERSION", "10.3.0"}};
    CHECK(selection({rx_9070}, spec::Os::Windows, variables) == "gfx1201");
    CHECK(selection({rx_9070}, spec::Os::Linux, variables) == "the CPU");
}

TEST_CASE("data centre and embedded parts are known by their PCI ids") {
    CHECK(card(0x1002, 0x75a8).target == "gfx950");
    CHECK(card(0x10de, 0x2b00).target == "sm_110");
}
