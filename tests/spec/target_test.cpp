#include "base/text/format.h"
#include "spec/target.h"
#include "support/catch.h"
#include "support/cpython.h"

using namespace rwheel;
using namespace rwheel::spec;

namespace {

Target cpython_on(const std::string& platform, const std::string& python = "3.12") {
    return test::cpython(*Version::parse(python), *Platform::parse(platform));
}

/// Those of `best_first` must be accepted in that order, and those of `refused` not at all.
void check_ranking(const Target& target, const std::vector<std::string>& best_first,
                   const std::vector<std::string>& refused) {
    std::optional<std::size_t> previous;
    for (const std::string& tag : best_first) {
        CAPTURE(tag);
        const auto rank = target.tags().rank(*Tag::parse(tag));
        CHECK((rank && rank > previous));
        previous = rank;
    }
    for (const std::string& tag : refused) {
        CAPTURE(tag);
        CHECK_FALSE(target.tags().rank(*Tag::parse(tag)));
    }
}

} // namespace

TEST_CASE("each platform accepts its own wheels, the most specific first") {
    check_ranking(cpython_on("x86_64-manylinux_2_28"),
                  {"cp312-cp312-manylinux_2_28_x86_64", "cp312-cp312-manylinux2014_x86_64",
                   "cp312-cp312-manylinux1_x86_64", "cp312-cp312-linux_x86_64", "cp312-abi3-manylinux_2_17_x86_64",
                   "cp37-abi3-manylinux_2_28_x86_64", "py3-none-manylinux_2_28_x86_64", "cp312-none-any",
                   "py2.py3-none-any", "py38-none-any"},
                  {"cp312-cp312-manylinux_2_31_x86_64", "cp312-cp312-musllinux_1_2_x86_64", "cp313-abi3-linux_x86_64",
                   "cp312-cp312t-linux_x86_64", "cp311-cp311-linux_x86_64", "py2-none-any", "py313-none-any"});
    check_ranking(cpython_on("aarch64-unknown-linux-musl"),
                  {"py3-none-musllinux_1_2_aarch64", "py3-none-musllinux_1_1_aarch64"},
                  {"py3-none-manylinux2014_aarch64", "py3-none-musllinux_1_2_x86_64"});
    check_ranking(cpython_on("windows"), {"cp312-cp312-win_amd64", "py3-none-win_amd64"},
                  {"py3-none-win32", "py3-none-win_arm64"});
    check_ranking(cpython_on("aarch64-pc-windows-msvc"), {"py3-none-win_arm64"}, {"py3-none-win_amd64"});
    check_ranking(cpython_on("macos"),
                  {"py3-none-macosx_13_0_arm64", "py3-none-macosx_11_0_arm64", "py3-none-macosx_10_9_universal2"},
                  {"py3-none-macosx_14_0_arm64", "py3-none-macosx_10_9_x86_64"});
    check_ranking(cpython_on("x86_64-apple-darwin"), {"py3-none-macosx_12_0_x86_64", "py3-none-macosx_10_6_intel"},
                  {"py3-none-macosx_11_0_arm64"});
}

TEST_CASE("free-threaded builds and other implementations have ABIs of their own") {
    const Target plain = cpython_on("windows", "3.15");
    check_ranking(Target(plain.markers(), plain.platform(), {.free_threaded = true}),
                  {"cp315-cp315t-win_amd64", "cp315-abi3t-win_amd64"},
                  {"cp315-cp315-win_amd64", "cp39-abi3-win_amd64"});
    MarkerEnvironment pypy = cpython_on("linux", "3.10").markers();
    pypy.implementation_name = "pypy";
    check_ranking(Target(pypy, *Platform::parse("linux"), {.soabi = "pypy310-pp73-x86_64-linux-gnu"}),
                  {"pp310-pypy310_pp73-linux_x86_64", "py3-none-any"}, {"cp310-abi3-linux_x86_64"});
}

TEST_CASE("a probed interpreter's platform") {
    CHECK(Platform::from_probe("linux-x86_64", "x86_64", true, "glibc 2.36").to_string() == "x86_64-manylinux_2_36");
    CHECK(Platform::from_probe("linux-x86_64", "x86_64", false, "musl 1.2.4").to_string() == "i686-musllinux_1_2");
    CHECK(Platform::from_probe("linux-aarch64", "aarch64", true, "").tags() ==
          std::vector<std::string>{"linux_aarch64"});
    CHECK(Platform::from_probe("win32", "AMD64", false, "").tags() == std::vector<std::string>{"win32"});
    CHECK(Platform::from_probe("macosx-10.9-universal2", "arm64", true, "macos 14.2").to_string() ==
          "aarch64-macosx_14_2");
    CHECK(Platform::from_probe("freebsd-14.1-amd64", "amd64", true, "").tags() ==
          std::vector<std::string>{"freebsd_14_1_amd64"});
    CHECK_FALSE(Platform::parse("x86_64-beos"));
}

TEST_CASE("a named target sets the markers") {
    const Target target = cpython_on("linux").with(*Version::parse("3.10"), *Platform::parse("windows"));
    CHECK(Marker::parse("os_name == 'nt' and sys_platform == 'win32' and platform_machine == 'AMD64' and "
                        "python_full_version == '3.10.0' and python_version > '3.9'")
              ->evaluate(target.markers()));
}

TEST_CASE("platform_version compares as a version where it is one") {
    const Marker marker = *Marker::parse("platform_version >= '10.0.9'");
    CHECK(marker.evaluate({.platform_version = "10.0.26100"}));
    CHECK_FALSE(marker.evaluate({.platform_version = "#1 SMP"}));
}

TEST_CASE("a marker's string stays on its line") {
    CHECK_FALSE(Marker::parse("os_name == 'a\r--pre'"));
}

TEST_CASE("dotted tags cannot multiply without limit") {
    const std::string ten = "a.b.c.d.e.f.g.h.i.j";
    CHECK(Tag::parse(ten + "-" + ten + "-" + ten)->size() == 1000);
    CHECK_FALSE(Tag::parse(ten + "-" + ten + "-" + ten + ".k"));
}
