#include "gpu/windows_driver.h"

#include "support/catch.h"

using namespace rwheel;

TEST_CASE("NVIDIA's driver version is read off Windows's") {
    CHECK(gpu::nvidia_driver_from_windows("32.0.15.9166")->to_string() == "591.66");
    CHECK(gpu::nvidia_driver_from_windows("31.0.15.2833")->to_string() == "528.33");
    CHECK(gpu::nvidia_driver_from_windows("32.0.16.125")->to_string() == "601.25");
    CHECK_FALSE(gpu::nvidia_driver_from_windows(""));
    CHECK_FALSE(gpu::nvidia_driver_from_windows("a.b.c.d"));
}
