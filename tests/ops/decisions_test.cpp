#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/change/plan.h"
#include "ops/project/stale_lock.h"
#include "ops/pythons/choice.h"
#include "ops/records/requests.h"
#include "ops/setup/failures.h"
#include "support/catch.h"
#include "support/folders.h"

using namespace rwheel;
using namespace rwheel::ops;

namespace {

spec::CoreMetadata release(std::string_view name, std::string_view version) {
    return {*spec::PackageName::parse(name), *spec::Version::parse(version)};
}

/// `-U` and `exact` are flags, and `?` lets a line give way.
Goal goal_of(std::string_view words) {
    Goal goal;
    for (const std::string_view word : base::split_words(words)) {
        goal.upgrade_requested = goal.upgrade_requested || word == "-U";
        goal.exact = goal.exact || word == "exact";
        if (word != "-U" && word != "exact") {
            goal.requirements.emplace_back(*spec::UserRequirement::parse(word.substr(word[0] == '?' ? 1 : 0)))
                .strength.rank = word[0] == '?' ? Rank::Plugin : Rank::Must;
        }
    }
    return goal;
}

} // namespace

TEST_CASE("a request ends when its owner says more, and at a sync") {
    const std::string here = base::to_text(base::current_directory());
    struct Row {
        std::string owner;
        const char* then;
        bool stands;
    };
    for (const Row& row : std::vector<Row>{{here, "lib", true},
                                           {here, "other>=1", true},
                                           {here, "lib>=2", false},
                                           {here, "lib -U", false},
                                           {"/elsewhere", "lib>=2", true},
                                           {"/elsewhere", "other exact", false}}) {
        CAPTURE(row.owner, row.then);
        const env::Requests earlier{{*spec::PackageName::parse("lib"), {{"lib<2", "the command line", row.owner}}}};
        CHECK(not_replaced(earlier, goal_of(row.then)).empty() != row.stands);
    }
}

TEST_CASE("a plan is the difference between a solution and what is installed") {
    const base::TempDirectory site = test::scratch_directory();
    const base::Path record = site.path() / "it.dist-info";
    base::create_directories(record);
    base::write_file(record / "RECORD", "it.py,,\n");
    env::Installed installed;
    for (const char* name : {"kept", "other", "replaced"}) {
        installed.distributions.push_back({release(name, "1"), record});
    }
    const resolver::Artifact wheel{.file = index::File::at("https://example.invalid/a-2-py3-none-any.whl")};
    Solution solution;
    solution.resolution.packages = {
        {release("added", "2"), wheel}, {release("kept", "1")}, {release("replaced", "2"), wheel}};
    for (const auto& [exact, removed] : {std::pair(false, "replaced==1"), std::pair(true, "other==1 replaced==1")}) {
        const Changes changes = Plan::to_reach(solution, installed, exact).changes();
        CHECK(changes.install.size() == 2);
        CHECK(base::join(changes.remove, " ") == removed);
    }
}

TEST_CASE("a release that has failed stays ruled out while the lines for it are the same") {
    const Failures failures = Failures::from_json(*base::Json::parse(
        R"({"releases": [{"name": "foo", "versions": "<=1", "error": "it crashes", "lines": ["needs-foo"]}]})"));
    for (const auto& [lines, is_ruled_out] :
         {std::pair("?needs-foo ?other", true), std::pair("?needs-foo==2", false),
          std::pair("?needs-foo ?foo==0.9", false), std::pair("needs-foo", false)}) {
        CAPTURE(lines);
        Goal goal = goal_of(lines);
        Failures::from_json(failures.to_json()).apply_to(goal);
        CHECK(goal.exclusions.empty() != is_ruled_out);
    }
}

TEST_CASE("a lock is stale once the project asks for something else") {
    const base::TempDirectory folder = test::scratch_directory();
    const auto lock = spec::UvLock::parse(R"(version = 1
requires-python = ">=3.11"
[[package]]
name = "app"
version = "1"
source = { virtual = "." }
dependencies = [{ name = "lib" }]
[package.metadata]
requires-dist = [{ name = "lib", specifier = ">=1" }]
[[package]]
name = "lib"
version = "2"
source = { registry = "https://pypi.org/simple" }
)",
                                          folder.path() / "uv.lock");
    for (const auto& [python, needs, is_fresh] :
         {std::tuple("3.11", "'lib>=1'", true), std::tuple("3.11", "'Lib >= 1'", true),
          std::tuple("3.11", "'lib>=2'", false), std::tuple("3.11", "'lib>=1', 'more'", false),
          std::tuple("3.10", "'lib>=1'", false)}) {
        CAPTURE(python, needs);
        base::write_file(
            folder.path() / "pyproject.toml",
            fmt::format("[project]\nname = 'app'\nversion = '1'\nrequires-python = '>={}'\ndependencies = [{}]", python,
                        needs));
        CHECK(why_stale(*lock, {Workspace::find(folder.path()).value(), {}, {}}).empty() == is_fresh);
    }
}

TEST_CASE("the Python with the least shortfall is chosen") {
    const base::TempDirectory cache = test::scratch_directory();
    base::Reporter silent;
    const Context context({.network = {.cache_directory = cache.path()}}, silent);
    using Size = std::pair<std::size_t, std::size_t>;
    for (const auto& [older, newer, chosen] :
         {std::tuple(Size(0, 0), Size(0, 1), "3.12"), std::tuple(Size(0, 2), Size(0, 1), "3.13"),
          std::tuple(Size(0, 9), Size(1, 0), "3.12")}) {
        const auto shortfall = [&, older = older, newer = newer](const Context&, const env::Interpreter& it) {
            return Shortfall{it.target.markers().python_version == "3.12" ? older : newer};
        };
        const PythonNeeds needs{"", *spec::SpecifierSet::parse(">=3.12,<3.14"), shortfall};
        CHECK(choose_python(context, needs, true).target.markers().python_version == chosen);
    }
}
