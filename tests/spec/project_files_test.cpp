#include "base/format.h"
#include "base/url_text.h"
#include "spec/pylock.h"
#include "spec/pyproject.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::spec;

namespace {

PyProject project_of(const std::string& text) {
    return *PyProject::parse(text, "pyproject.toml");
}

std::string selected_from(const std::string& lock, const std::string& platform, const MarkerSelection& selection = {}) {
    const Target target = Target::cpython(*Version::parse("3.12"), *Platform::parse(platform));
    return base::join(Pylock::parse(lock, "pylock.toml")->select(target, {}, selection), "\n");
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

TEST_CASE("a lock gives each target its own files") {
    const std::string lock = R"(
        lock-version = "1.0"
        requires-python = ">=3.12"
        [[packages]]
        name = "a"
        wheels = [{url = "https://h/a-1-py3-none-any.whl"}, {url = "https://h/a-1-cp312-abi3-win_amd64.whl"}]
        [[packages]]
        name = "b"
        marker = "'x' in extras"
        vcs = {type = "git", url = "https://h/b", commit-id = "abc", subdirectory = "py"}
        [[packages]]
        name = "c"
        marker = "os_name == 'posix'"
        sdist = {path = "files/c-1.tar.gz"}
    )";
    CHECK(selected_from(lock, "windows", {.extras = {*PackageName::parse("x")}}) ==
          "a @ https://h/a-1-cp312-abi3-win_amd64.whl\nb @ git+https://h/b@abc#subdirectory=py");
    CHECK(selected_from(lock, "linux") ==
          "a @ https://h/a-1-py3-none-any.whl\nc @ " + base::file_url(base::absolute_path("files/c-1.tar.gz")));

    const std::string written = Pylock::parse(lock, "pylock.toml")->to_string(base::absolute_path("."));
    CHECK(test::contains(written, "path = \"files/c-1.tar.gz\""));
    CHECK(selected_from(written, "linux") == selected_from(lock, "linux"));
}

TEST_CASE("a lock that does not fit is refused") {
    const std::string entry = "[[packages]]\nname = 'a'\nwheels = [{url = 'https://h/a-1-py3-none-win32.whl'}]\n";
    const std::vector<std::pair<std::string, std::string>> rows{
        {"lock-version = '2.0'", "rwheel reads 1.x"},
        {"lock-version = '1.0'\nrequires-python = '==3.11.*'", "it needs Python ==3.11.*"},
        {"lock-version = '1.0'\nenvironments = [\"os_name == 'posix'\"]", "it needs os_name"},
        {"lock-version = '1.0'\n" + entry + entry, "two entries for a"},
        {"lock-version = '1.0'\n[[packages]]\nname = 'a'\nwheels = [{url = 'https://h/a-1-py2-none-any.whl'}]",
         "no file of a"},
        {"lock-version = '1.0'\n[[packages]]\nname = 'a'", "package `a`: it must have"},
        {"lock-version = '1.0'\n[[packages]]\nname = 'a'\nsdist = {url = 'https://h/a-1.zip', hashes = {sha256 = "
         "'12'}}",
         "no valid hash"},
    };
    for (const auto& row : rows) {
        const std::string message =
            test::error_from([&] { selected_from(row.first, "i686-pc-windows-msvc"); }).message();
        CAPTURE(message);
        CHECK(test::contains(message, row.second));
    }
}
