#include "cli/command.h"
#include "cli/cutoff.h"
#include "cli/flags.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "cli/suggest.h"
#include "support/catch.h"

#include <set>

using namespace rwheel;
using namespace rwheel::cli;
using Words = std::vector<std::string>;

namespace {

Arguments parse(const Words& words, Dialect dialect = Dialect::Native) {
    return Arguments::parse(words, find_command("install", Command::Home::Native)->options(), dialect);
}

Words values(const Arguments& arguments, const Option& option) {
    Words texts;
    for (const Value& value : flag_source(arguments)(option)) {
        texts.push_back(value.text);
    }
    return texts;
}

} // namespace

TEST_CASE("no command gives one spelling to two options") {
    for (const Command& command : commands()) {
        std::set<std::string_view> seen;
        for (const Option* option : command.options()) {
            for (const std::string_view spelling : option->spellings()) {
                CAPTURE(command.name, spelling);
                CHECK(seen.insert(spelling).second);
            }
        }
    }
}

TEST_CASE("a flag's value may be written in each of the ways that callers write it") {
    for (const Words& words : std::vector<Words>{{"-r", "a b.txt"},
                                                 {"-ra b.txt"},
                                                 {"-Ur", "a b.txt"},
                                                 {"--requirement=a b.txt"},
                                                 {"--requirements", "a b.txt"},
                                                 {"-r a b.txt"},
                                                 {"--requirement a b.txt"}}) {
        CAPTURE(words);
        const Arguments arguments = parse(words);
        CHECK(values(arguments, flags::requirement) == Words{"a b.txt"});
        CHECK(arguments.operands.empty());
    }
}

TEST_CASE("values and operands come through untouched") {
    const Arguments arguments = parse({"torch[a,b]", "-C", "[x,y]", "--index-url=", "x; os_name=='nt'", "--", "-odd"});
    CHECK(arguments.operands == Words{"torch[a,b]", "x; os_name=='nt'", "-odd"});
    CHECK(values(arguments, flags::config_settings) == Words{"[x,y]"});
    CHECK(values(arguments, flags::index_url).empty());
}

TEST_CASE("the last of a switch and its negation wins") {
    CHECK(values(parse({"--compile", "--no-compile"}), flags::compile_bytecode) == Words{"true", "false"});
    CHECK(values(parse({"-qq", "--quiet"}), flags::quiet).size() == 3);
}

TEST_CASE("only pip's dialect takes abbreviations") {
    CHECK(values(parse({"--extra-index", "u", "--index", "v"}, Dialect::Pip), flags::extra_index_url) == Words{"u"});
    CHECK(values(parse({"--index", "v"}, Dialect::Pip), flags::index_url) == Words{"v"});
    CHECK(parse({"--extra-index=u"}).unknown == Words{"--extra-index"});
}

TEST_CASE("a missing value is an error, and never the next flag") {
    CHECK_THROWS_AS(parse({"--gpu"}), base::Error);
    CHECK_THROWS_AS(parse({"--gpu", "--dry-run"}), base::Error);
    CHECK_THROWS_AS(parse({"--dry-run=no"}), base::Error);
}

TEST_CASE("a cutoff is a time, a day or an age") {
    const auto cutoff = [](const char* text) { return parse_cutoff({text, "--exclude-newer"}, 1'000'000); };
    CHECK(cutoff("2026-03-01T12:00:00Z") == 1'772'366'400);
    CHECK(cutoff("2026-03-01T13:30:00.25+01:30") == 1'772'366'400);
    CHECK(cutoff("2026-03-01 07:00:00-0500") == 1'772'366'400);
    CHECK(cutoff("2026-03-01") == 1'772'409'599);
    CHECK(cutoff("7 days") == 1'000'000 - 7 * 86'400);
    CHECK(cutoff("P1W") == cutoff("168h"));
    for (const char* bad : {"yesterday", "2026-02-30", "01/03/2026", "7", "2026-03-01T12:00:00+1", "P1M"}) {
        CAPTURE(bad);
        CHECK_THROWS_AS(cutoff(bad), base::Error);
    }
}

TEST_CASE("only a near miss gets a suggestion") {
    CHECK(did_you_mean("isntall", {"list", "install", "uninstall"}) == "did you mean `install`?");
    CHECK(did_you_mean("--dryrun", {"--dry-run", "--user"}) == "did you mean `--dry-run`?");
    CHECK(did_you_mean("frobnicate", {"list", "install"}).empty());
}

TEST_CASE("a resumed download's speed counts only new bytes, and its line fits any width") {
    constexpr std::uint64_t mebibyte = 1U << 20U;
    const Progress::Time start;
    Progress progress("torch 2.13.0+rocm7.2", 900 * mebibyte, start);
    progress.advance(920 * mebibyte, 1000 * mebibyte, start + std::chrono::seconds(2));

    const std::string line = progress.line(100, false);
    CHECK(line.find("10.0 MiB/s 8s left") != std::string::npos);
    for (std::size_t width = 2; width < 200; ++width) {
        const std::string fitted = progress.line(width, false);
        CHECK(first_columns(fitted, width - 1) == fitted);
    }
}
