#include "spec/pylock.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "support/catch.h"
#include "support/cpython.h"

using namespace rwheel;
using namespace rwheel::spec;

namespace {

const std::string some_commit(40, 'c');
const std::string some_sha256(64, 'a');

/// `HASHED` and `COMMIT` stand for what is long and of no interest.
Pylock lock_of(const std::string& text, const std::string& location = "pylock.toml") {
    const std::string hashed = base::replace_all(text, "HASHED", "hashes = {sha256 = '" + some_sha256 + "'}");
    return *Pylock::parse(base::replace_all(hashed, "COMMIT", some_commit), location);
}

std::vector<UserRequirement> select_for(const Pylock& lock, const std::string& platform,
                                        const MarkerSelection& selection = {}) {
    return lock.select(test::cpython(*Version::parse("3.12"), *Platform::parse(platform)), {}, selection);
}

UserRequirement only_entry(const std::string& source, const std::string& location = "pylock.toml") {
    return select_for(lock_of("lock-version = '1.0'\n[[packages]]\nname = 'a'\n" + source, location), "linux").at(0);
}

} // namespace

TEST_CASE("a lock gives each target its own files") {
    const Pylock lock = lock_of(R"(
        lock-version = "1.0"
        requires-python = ">=3.12"
        [[packages]]
        name = "a"
        wheels = [{url = "https://h/a-1-py3-none-any.whl", HASHED},
                  {url = "https://h/a-1-cp312-abi3-win_amd64.whl", HASHED}]
        [[packages]]
        name = "b"
        marker = "'x' in extras"
        vcs = {type = "git", url = "https://h/b", commit-id = "COMMIT", subdirectory = "py"}
        [[packages]]
        name = "c"
        marker = "os_name == 'posix'"
        sdist = {path = "files/c-1.tar.gz", HASHED}
    )");
    CHECK(base::join(select_for(lock, "windows", {.extras = {*PackageName::parse("x")}}), "\n") ==
          "a @ https://h/a-1-cp312-abi3-win_amd64.whl\nb @ git+https://h/b@" + some_commit + "#subdirectory=py");
    const std::string for_linux = base::join(select_for(lock, "linux"), "\n");
    CHECK(for_linux == "a @ https://h/a-1-py3-none-any.whl\nc @ " + base::file_url("files/c-1.tar.gz"));

    const std::string written = lock.to_string(base::absolute_path("."));
    CHECK(test::contains(written, "path = \"files/c-1.tar.gz\""));
    CHECK(base::join(select_for(lock_of(written), "linux"), "\n") == for_linux);
}

TEST_CASE("of a lock's wheels with equal tags, the highest build wins") {
    CHECK(only_entry("wheels = [{path = 'a-1-9-py3-none-any.whl', HASHED}, {path = 'a-1-10-py3-none-any.whl', HASHED},"
                     "{path = 'a-1-py3-none-any.whl', HASHED}]")
              .source->filename() == "a-1-10-py3-none-any.whl");
}

TEST_CASE("a lock may name a file whose URL does not") {
    CHECK(only_entry("wheels = [{name = 'a-1-py3-none-any.whl', url = 'https://h/get?id=7', HASHED}]")
              .source->is_wheel());
    CHECK(only_entry("version = '1'\nsdist = {name = '../a-1.zip', path = 'blob', HASHED}").source->filename() ==
          "a-1.zip");
    CHECK(only_entry("archive = {path = 'blob', HASHED}").source->kind == DirectUrl::Kind::Archive);
}

TEST_CASE("the paths in a lock on a server start from its folder there") {
    CHECK(only_entry("sdist = {path = 'my #1/a-1.zip', HASHED}", "https://h/x/pylock.toml?ref=a/b").source->url ==
          "https://h/x/my%20%231/a-1.zip");
}

TEST_CASE("only the strongest of a lock's hashes admits a file") {
    const auto entry = only_entry(fmt::format("sdist = {{path = 'a-1.zip', hashes = {{md5 = '{}', sha256 = '{}'}}}}",
                                              std::string(32, 'b'), some_sha256));
    CHECK(base::join(entry.hashes, " ") == "sha256:" + some_sha256);
}

TEST_CASE("a lock that does not fit is refused") {
    const std::string head = "lock-version = '1.0'\n";
    const std::string package = "[[packages]]\nname = 'a'\n";
    const std::string wheel = "wheels = [{url = 'https://h/a-1-py3-none-any.whl', HASHED}]\n";
    const std::vector<std::pair<std::string, std::string>> rows{
        {"lock-version = '2.0'", "rwheel reads 1.x"},
        {head + "requires-python = '==3.11.*'", "it needs Python ==3.11.*"},
        {head + "environments = [\"os_name == 'nt'\"]", "it needs os_name"},
        {head + package + wheel + package + wheel, "two entries for a"},
        {head + package + wheel + "[[packages]]\n" + wheel, "entry 2 of [[packages]] has no `name`"},
        {head + package + wheel + "requires-python = '<3.12'", "a needs Python <3.12"},
        {head + package + wheel + "marker = \"extra == 'x'\"", "cannot use `extra`"},
        {head + package + "wheels = [{url = 'https://h/a-1-py2-none-any.whl', HASHED}]", "no file of a"},
        {head + package, "package `a`: it must have"},
        {head + package + "sdist = {url = 'https://h/a-1.zip', hashes = {sha256 = '12'}}", "no valid hash"},
        {head + package + "sdist = {url = 'https://h/a-1.zip', hashes = {}}", "no valid hash"},
        {head + package + "archive = {url = 'https://h/a-1.zip'}", "no valid hash"},
        {head + package + "vcs = {type = 'git', url = 'https://h/a', commit-id = 'main'}", "not the whole hash"},
    };
    for (const auto& row : rows) {
        const std::string message = test::error_from([&] { select_for(lock_of(row.first), "linux"); }).message();
        CAPTURE(message);
        CHECK(test::contains(message, row.second));
    }
}
