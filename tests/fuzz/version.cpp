// An input is two versions, one to a line.
#include "spec/version.h"

#include "base/text/text.h"
#include "fuzz.h"
#include "spec/specifier.h"

using namespace rwheel;
using spec::Version;

namespace {

bool admits(std::string_view op, const Version& bound, const Version& version) {
    return spec::Specifier::parse(fmt::format("{}{}", op, bound))->contains(version);
}

void check_one(const Version& version) {
    const Version again = *Version::parse(version.to_string());
    require(again == version && again.to_string() == version.to_string(), "the normal text parses back");
    require(*Version::parse("v" + version.to_string()) == version, "the short cut for plain versions agrees");
    require(version.without_local() <= version, "a local label only raises a version");
    require(admits("==", version.without_local(), version), "== ignores a local label");
}

void check_pair(const Version& version, const Version& bound) {
    const Version plain = version.without_local();
    require(admits(">=", bound, version) == (plain >= bound), ">= is the order of versions");
    require(admits("<=", bound, version) == (plain <= bound), "<= is the order of versions");
    require(admits("!=", bound, version) == (plain != bound), "!= is the opposite of ==");
    require(!admits("<", bound, version) || plain < bound, "< admits only lower versions");
    require(!admits(">", bound, version) || plain > bound, "> admits only higher versions");
}

} // namespace

void check_input(std::string_view input) {
    const auto [first, second] = base::split_once(input, '\n').value_or(std::pair{input, input});
    if (const auto version = Version::parse(first)) {
        check_one(*version);
        if (const auto bound = Version::parse(second)) {
            check_pair(*version, bound->without_local());
        }
    }
}
