#include "base/text/format.h"
#include "spec/pyproject.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::spec;

namespace {

PyProject project_of(const std::string& text) {
    return *PyProject::parse(text, "pyproject.toml");
}

} // namespace

TEST_CASE("[project] is used only where a build could not change it") {
    const std::string head = "[project]\nname = 'a'\n";
    const auto metadata =
        project_of(
            head +
            "version = '1'\ndependencies = ['b']\noptional-dependencies.X = [\"c; os_name == 'a' or os_name == 'b'\"]")
            .static_metadata();
    CHECK(base::join(metadata->requirements, "|") == R"(b|c ; (os_name == "a" or os_name == "b") and extra == "x")");
    CHECK_FALSE(project_of(head + "dynamic = ['version']").static_metadata());
    CHECK(project_of(head + "dynamic = ['version']").static_dependencies());
    CHECK_FALSE(project_of(head + "version = '1'\ndynamic = ['dependencies']").static_metadata());
    CHECK_FALSE(project_of(head + "version = '1'\ndynamic = ['requires-python']").static_metadata());
    CHECK_FALSE(project_of(head + "version = '1'\n[tool.poetry.dependencies]\nb = '*'").static_metadata());
    CHECK(test::contains(PyProject::parse("[project]\nname = a\n", "p.toml").error().message(), "p.toml:2:8: "));
}

TEST_CASE("a build system without a backend is setuptools") {
    CHECK(project_of("[build-system]\nrequires = ['cython']").build_system().requirements ==
          std::vector<std::string>{"setuptools>=40.8.0", "cython"});
    CHECK(project_of("[build-system]\nrequires = []\nbuild-backend = 'b'").build_system().requirements.empty());
}

TEST_CASE("dependency groups expand in place") {
    const auto project = project_of(
        "[dependency-groups]\nDev_X = ['a', {include-group = 'b'}, 'c']\nb = ['b']\nloop = [{include-group = 'Loop'}]");
    CHECK(base::join(project.group(*PackageName::parse("dev-x")), " ") == "a b c");
    CHECK(test::contains(test::error_from([&] { return project.group(*PackageName::parse("loop")); }).message(),
                         "loop -> loop"));
    CHECK(test::error_from([&] { return project.group(*PackageName::parse("z")); }).hint() == "it has Dev_X, b, loop");
}

TEST_CASE("a slip in pyproject.toml is named, and never read as an empty list") {
    const std::vector<std::pair<std::string, std::string>> rows{
        {"[build-system]\nbuild-backend = 'b'", "has no `requires`"},
        {"[build-system]\nrequires = 'b'", "`requires` is not a list"},
        {"[project]\nname = 'a'\n[project.dependencies]\nb = '1'", "`dependencies` is not a list"},
        {"[project]\nname = 'a'\noptional-dependencies.x = 'b'", "`x` is not a list"},
        {"[project]\nname = 'a'\noptional-dependencies = ['b']", "`optional-dependencies` is not a table"},
        {"[project]\nname = 'a'\noptional-dependencies.'x y' = []", "pyproject.toml: `x y` is not a valid name"},
        {"[dependency-groups]\ng = [{other = 'h'}]", R"(`{"other":"h"}` is not a requirement)"},
        {"[dependency-groups]\nh = []\ng = [{include-group = 'h', other = 1}]", "is not a requirement"},
        {"[dependency-groups]\ng = 'b'", "`g` is not a list"},
        {"[dependency-groups]\ng = []\nG = []", "G and g have the same name"},
    };
    for (const auto& [text, expected] : rows) {
        const PyProject project = project_of(text);
        const auto read_all = [&] {
            return std::tuple{project.build_system(), project.static_dependencies(),
                              project.group(*PackageName::parse("g"))};
        };
        CAPTURE(text);
        CHECK(test::contains(test::error_from(read_all).message(), expected));
    }
}

TEST_CASE("TOML that nests too deep for the stack is refused") {
    const auto repeated = [](const std::string& text) { return base::join(std::vector(100'000, text), ""); };
    for (const std::string& text :
         {repeated("a.") + "a = 1", "[" + repeated("a.") + "a]", repeated(R"("=,\"#".)") + "a = 1",
          R"(s = {t = """x"""", )" + repeated("a.") + "a = 1}", R"(s = {t = '\', )" + repeated("a.") + "a = 1}",
          "a = " + repeated("{a.a.a = [")}) {
        CAPTURE(text.substr(0, 40));
        CHECK(PyProject::parse("# it's\n" + text, "p.toml").error().message() ==
              "p.toml:2: tables are nested more than 128 deep");
    }
    CHECK(PyProject::parse(fmt::format("a = '{0}' # {0}\nb = \"\"\"\n\"{0}\"\"\"\nc = [{1}]\nd = ''\n", repeated(".["),
                                       base::join(std::vector<std::string>(500, "{a.b = [1.5]}"), ",")),
                           "p.toml"));
}
