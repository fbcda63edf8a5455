#include "catalogue/driver_version.h"

#include "support/catch.h"

using namespace rwheel;

TEST_CASE("NVIDIA's driver version is read off Windows's") {
    CHECK(catalogue::DriverVersion::from_windows("32.0.15.9166")->to_string() == "591.66");
    CHECK(catalogue::DriverVersion::from_windows("31.0.15.2833")->to_string() == "528.33");
    CHECK(catalogue::DriverVersion::from_windows("32.0.16.105")->to_string() == "601.05");
    CHECK_FALSE(catalogue::DriverVersion::from_windows(""));
    CHECK_FALSE(catalogue::DriverVersion::from_windows("a.b.c.d"));
}

TEST_CASE("drivers are ordered by their numbers, not their text") {
    CHECK((*catalogue::DriverVersion::parse("580.95.05") < *catalogue::DriverVersion::parse("580.105.08")));
    CHECK((*catalogue::DriverVersion::parse("580.95.05") >= *catalogue::DriverVersion::parse("580.95.5")));
}
