#include "base/os/process.h"

#include "support/catch.h"

using namespace rwheel;
using namespace std::chrono_literals;

namespace {

base::Command shell(const std::string& script) {
    return {.program = "/bin/sh", .arguments = {"-c", script}};
}

} // namespace

TEST_CASE("a child gets its input and variables, and gives back both streams") {
    auto command = shell(R"(cat; echo "$GIVEN${HOME-unset}" >&2; exit 3)");
    command.input = std::string(1 << 20, 'x');
    command.variables = {{"GIVEN", "a b "}, {"HOME", std::nullopt}};
    const auto outcome = base::run(command);
    CHECK(outcome.output.size() == command.input.size());
    CHECK(outcome.errors == "a b unset\n");
    CHECK(outcome.exit_code == 3);
}

TEST_CASE("a crash and a hang are outcomes") {
    CHECK(base::run(shell("kill -SEGV $$")).crash == "SIGSEGV");
    auto hang = shell("sleep 60");
    hang.time_limit = 50ms;
    CHECK(base::run(hang).timed_out);
}

TEST_CASE("a daemon that keeps the pipes open is not waited for") {
    auto command = shell("sleep 20 & echo started");
    command.time_limit = 10s;
    const auto outcome = base::run(command);
    CHECK(outcome.succeeded());
    CHECK(outcome.output == "started\n");
}

TEST_CASE("a program that cannot start is named") {
    CHECK(test::contains(test::error_from([] { base::run({.program = "/no/such"}); }).message(), "`/no/such`"));
}
