#include "base/os/process.h"

#include "base/fs/files.h"
#include "base/os/child_win32.h"
#include "support/catch.h"
#include "support/folders.h"

#include <shellapi.h>

#include <random>

using namespace rwheel;
using namespace std::chrono_literals;

namespace {

base::Command shell(const std::string& script) {
    return {.program = "cmd", .arguments = {"/d", "/c", script}};
}

} // namespace

TEST_CASE("any argument reaches a program unchanged") {
    std::mt19937 random(1);
    constexpr std::wstring_view letters = L"a \t\"\\\\é";
    for (int round = 0; round < 2000; ++round) {
        std::wstring argument(random() % 8, L' ');
        std::ranges::generate(argument, [&] { return letters[random() % letters.size()]; });
        CAPTURE(base::win32::narrow(argument));

        const std::wstring line = L"program " + base::win32::quote_argument(argument) + L" last";
        int count = 0;
        const std::unique_ptr<wchar_t*[], decltype(&LocalFree)> read(CommandLineToArgvW(line.c_str(), &count),
                                                                     LocalFree);
        REQUIRE(count == 3);
        REQUIRE(read[1] == argument);
    }
}

TEST_CASE("a child gets its input and variables, and gives back both streams") {
    auto command = shell("set /p TYPED=& set TYPED& echo %GIVEN%>&2& if defined TEMP (exit 1) else exit 3");
    command.input = "line\r\n" + std::string(1 << 20, 'x');
    command.variables = {{"GIVEN", "a b"}, {"temp", std::nullopt}};
    const auto outcome = base::run(command);
    CHECK(outcome.output.starts_with("TYPED=line"));
    CHECK(outcome.errors == "a b\r\n");
    CHECK(outcome.exit_code == 3);
}

TEST_CASE("a crash and a hang are outcomes") {
    CHECK(test::contains(base::run(shell("exit -1073741819")).crash, "access violation"));
    CHECK(base::run(shell("exit -1")).crash.empty());
    CHECK(base::run({.program = "ping", .arguments = {"-n", "60", "127.0.0.1"}, .time_limit = 50ms}).timed_out);
}

TEST_CASE("a program that cannot start is named, and a batch file is never started") {
    CHECK(test::contains(test::error_from([] { base::run({.program = "C:/no/such"}); }).message(), R"(`C:\no\such`)"));
    const auto scratch = test::scratch_directory();
    base::write_file(scratch.path() / "python.BAT", "exit 0");
    const auto error = test::error_from([&] { base::run({.program = scratch.path() / "python.BAT"}); });
    CHECK(test::contains(error.message(), "batch file"));
}
