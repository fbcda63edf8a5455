#include "cli/options/command.h"
#include "cli/options/flags.h"
#include "cli/settings/settings.h"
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
