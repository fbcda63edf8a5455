#include "wheel/member_rules.h"

#include "base/os/system.h"
#include "support/catch.h"
#include "wheel/limits.h"

using namespace rwheel;

namespace {

std::string refusal_of(const std::vector<std::string>& paths, std::uint64_t each = 1, std::uint64_t archive = 1) {
    return test::error_from([&] {
               wheel::MemberRules rules(archive);
               for (const auto& path : paths) {
                   rules.admit_file(wheel::safe_member_path(path), each);
               }
           })
        .message();
}

} // namespace

TEST_CASE("harmless oddities in a member's name are tidied") {
    CHECK(wheel::safe_member_path("./a//b/./c..d") == "a/b/c..d");
}

TEST_CASE("names that could lead elsewhere are refused") {
    CHECK(test::contains(refusal_of({"a/../../b"}), "outside"));
    CHECK(test::contains(refusal_of({".. /b"}), "outside"));
    CHECK(test::contains(refusal_of({"/etc/x"}), "absolute"));
    CHECK(test::contains(refusal_of({"C:/x"}), "absolute"));
    CHECK(test::contains(refusal_of({"a\\..\\..\\b"}), "not safe"));
    CHECK(test::contains(refusal_of({"."}), "no name"));
    CHECK_FALSE(test::contains(refusal_of({"a\x1b[2J"}), "\x1b"));
}

TEST_CASE("two members may not take one place") {
    CHECK(test::contains(refusal_of({"a/b", "a/./b"}), "duplicate"));
    if (base::host_system() != base::OperatingSystem::Linux) {
        CHECK(test::contains(refusal_of({"a/b", "A/B"}), "letter case"));
    }
    CHECK(test::contains(refusal_of({"a", "a/b/c"}), "both a file"));
    CHECK(test::contains(refusal_of({"a/b/c", "a"}), "both a file"));
}

TEST_CASE("each limit is named when it is passed") {
    CHECK(test::contains(refusal_of({"a", "b", "c"}, wheel::gib, wheel::mib), "200 times"));
    CHECK(test::contains(refusal_of({"a", "b"}, 40 * wheel::gib, 40 * wheel::gib), "64.0 GiB"));
    CHECK(test::contains(refusal_of({"a"}, UINT64_MAX), "64.0 GiB"));
    CHECK(test::contains(refusal_of({std::string(2000, 'a')}), "1024 bytes"));

    wheel::MemberRules rules(1);
    for (std::uint64_t count = 0; count < wheel::max_members; ++count) {
        rules.admit_folder("");
    }
    CHECK(test::contains(test::error_from([&] { rules.admit_file("a", 1); }).message(), "250000 entries"));
}

TEST_CASE("folders are listed before what is in them") {
    wheel::MemberRules rules(1);
    rules.admit_file("b/c/d", 2);
    rules.admit_file("a/e", 3);
    CHECK(std::vector(rules.folders().begin(), rules.folders().end()) == std::vector<std::string>{"a", "b", "b/c"});
    CHECK(rules.unpacked_size() == 5);
}

TEST_CASE("wheels far larger than today's CUDA and ROCm ones are within the limits") {
    wheel::MemberRules rules(6 * wheel::gib);
    rules.admit_file("torch/lib/libtorch_hip.so", 30 * wheel::gib);
    rules.admit_file("torch/METADATA", wheel::gib);
    rules.admit_file("torch-2.dist-info/RECORD", 20 * wheel::mib);
    CHECK(rules.unpacked_size() > 31 * wheel::gib);
}
