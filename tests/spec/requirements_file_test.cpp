#include "base/text/format.h"
#include "base/text/url_text.h"
#include "spec/requirements_file.h"
#include "support/catch.h"

#include <map>

using namespace rwheel;
using namespace rwheel::spec;
using test::contains;

namespace {

using Files = std::map<std::string, std::string>;

base::Result<RequirementsFile> read_files(const Files& files, const std::string& first = "r.txt") {
    const auto key = [](const std::string& location) {
        return base::looks_like_url(location) ? location : base::to_portable_text(base::to_path(location));
    };
    return RequirementsFile::read(
        first,
        {[&](const std::string& location) { return files.at(key(location)); },
         [](const std::string& name) { return name == "TOKEN" ? std::optional<std::string>("s3cret") : std::nullopt; },
         [&](const base::Path& path) {
             return files.contains(
                 base::to_portable_text(base::absolute_path(path).lexically_relative(base::absolute_path("."))));
         }});
}

std::string lines_of(const std::string& text) {
    return base::join(read_files({{"r.txt", text}})->requirements, "\n");
}

std::string complaint_about(const std::string& text) {
    const auto result = read_files({{"r.txt", text}});
    REQUIRE_FALSE(result);
    return result.error().message();
}

std::string url_of(const std::string& path) {
    return base::file_url(base::absolute_path(base::to_path(path)));
}

} // namespace

TEST_CASE("a requirements file means the same however it was saved") {
    std::string utf16 = "\xff\xfe";
    for (const char c : std::string("a>=1\r\nb-c[x]\r\n")) {
        utf16 += {c, '\0'};
    }
    for (const std::string& text :
         {std::string("a>=1\nb-c[x]\n"), std::string("a>=1\r\nb-c[x]"), std::string("a>=1\rb-c[x]\r"),
          std::string("\xef\xbb\xbf") + "a>=1\nb-c[x]", utf16, std::string("\ta\t>=\t1  \n\n  B_C [ X ] \t\n"),
          std::string("# caf\xe9\na>=1 # 依赖 \\\nb-c[x]\t#x"), std::string("a\\\n>=1\nb-c\\ \n[x]\\"),
          std::string("a>=1\u00a0\n\u00a0\nb-c[x]\u00a0# pasted"), std::string("a (>=1)\nb.c[x,x]"),
          std::string("\ufeffa>=1\n\ufeffb-c[x]")}) {
        CAPTURE(text);
        CHECK(lines_of(text) == "a>=1\nb-c[x]");
    }
}

TEST_CASE("URLs and paths, named or bare, with extras and markers") {
    const std::vector<std::pair<std::string, std::string>> rows{
        {"https://h/a-1.0%2Bcpu-py3-none-any.whl", "a @ https://h/a-1.0%2Bcpu-py3-none-any.whl"},
        {"https://h/a-1-py3-none-any.whl; os_name=='nt'", "a @ https://h/a-1-py3-none-any.whl ; os_name == \"nt\""},
        {"a@https://h/x;v=1.zip;os_name=='nt'", "a @ https://h/x;v=1.zip ; os_name == \"nt\""},
        {"https://user:pw@h/main.zip#subdirectory=py", "https://h/main.zip#subdirectory=py"},
        {"git+https://h/r.git@v1#egg=A[x]", "a[x] @ git+https://h/r.git@v1"},
        {"a[x] @ git+ssh://git@h/r.git@feature/b", "a[x] @ git+ssh://git@h/r.git@feature/b"},
        {"./my wheels/a-1-py3-none-any.whl[x]", "a[x] @ " + url_of("my wheels/a-1-py3-none-any.whl")},
        {"a-1.tar.gz", url_of("a-1.tar.gz")},
        {"-e .[dev,doc]", "-e " + url_of(".") + "[dev,doc]"},
        {"--editable=\"my - project\"", "-e " + url_of("my - project")},
        {"a ; platform_version == 'x/y -z'", "a ; platform_version == \"x/y -z\""},
    };
    for (const auto& [line, expected] : rows) {
        CAPTURE(line);
        CHECK(lines_of(line) == expected);
    }
}

TEST_CASE("option lines, hashes and variables") {
    const std::string hash = "sha256:" + std::string(64, 'a');
    const auto file =
        *read_files({{"r.txt", "-i https://u:${TOKEN}@h/${UNSET}\n--extra-index=https://x --pre\n-fhttps://f\n"
                               "--only-binary :all: --no-binary=A\n--require-hashes\n"
                               "a==1 \\\n  --hash=" +
                                   hash + " \\\n  --hash " + hash + " -C k=v\nb --no-index\n"}});
    CHECK(file.index_url == "https://u:s3cret@h/${UNSET}");
    CHECK(file.extra_index_urls == std::vector<std::string>{"https://x"});
    CHECK(file.find_links == std::vector<std::string>{"https://f"});
    CHECK(file.prereleases.of(*PackageName::parse("any")) == Prereleases::Allowed);
    CHECK((file.require_hashes && !file.no_index));
    CHECK_FALSE(file.formats.allows_wheel(*PackageName::parse("a")));
    CHECK_FALSE(file.formats.allows_source(*PackageName::parse("b")));
    CHECK(base::join(file.requirements[0].hashes, " ") == hash + " " + hash);
    CHECK(file.requirements[0].config_settings == std::vector<std::string>{"k=v"});
    CHECK(file.requirements[0].origin.to_string() == "r.txt:6");
    REQUIRE(file.warnings.size() == 1);
    CHECK(contains(file.warnings[0], "r.txt:9: `--no-index` has no effect"));
}

TEST_CASE("included files are found beside the file that names them") {
    const auto file = *read_files({{"r.txt", "-r sub dir/a.txt\n-r 'sub dir/a.txt'\nc"},
                                   {"sub dir/a.txt", "a\n-c ../c.txt\n./w-1-py3-none-any.whl\n-r https://h/x/r.txt"},
                                   {"sub dir/w-1-py3-none-any.whl", ""},
                                   {"c.txt", "a<2"},
                                   {"https://h/x/r.txt", "-r more.txt"},
                                   {"https://h/x/more.txt", "b"}});
    CHECK(base::join(file.requirements, ", ") == "a, w @ " + url_of("sub dir/w-1-py3-none-any.whl") + ", b, c");
    CHECK(base::join(file.constraints, ", ") == "a<2");
}

TEST_CASE("a bad line is reported with file, line and column") {
    const std::vector<std::pair<std::string, std::string>> rows{
        {"a\n\nnumpy=1.2\n", "r.txt:3:6: expected a version specifier"},
        {"a >= 1, \\\n  <= x\n", "r.txt:2:3: `x` is not a valid version"},
        {"  a ; os_nam == 'nt'", "r.txt:1:7: `os_nam` is not a marker variable"},
        {"./é ; os_name = 'nt'", "r.txt:1:15: expected an operator"},
        {"a[x", "r.txt:1:4: expected `,` or `]`"},
        {"--upgrade", "r.txt:1:1: `--upgrade` is not an option"},
        {"--pre torch", "r.txt:1:1: `--pre` takes no value"},
        {"-r", "r.txt:1:1: `-r` needs a value"},
        {"-r gone.txt", "r.txt:1:4: there is no file `gone.txt`"},
        {"-r r.txt", "r.txt:1:4: this file includes itself"},
        {"a --hash=sha256:12", "r.txt:1:10: `sha256:12` does not have the 64"},
        {"b @ https://h/a-1-py3-none-any.whl", "r.txt:1:5: this is a wheel of a, not of b"},
        {"git+https://h/r@--upload-pack=x", "r.txt:1:1: `--upload-pack=x` is not a branch"},
        {"git+ssh://-oProxyCommand=x/r", "is not a git URL"},
        {"git+ext://x/r", "is not a git URL"},
        {"git+https://h/r#subdirectory=../x", "is not inside the source"},
        {"a==1.0\u00a0.*", "is not a valid version"},
        {"hg+https://h/r", "`hg+https` URLs are not supported"},
        {"a ; " + std::string(100'000, '('), "r.txt:1:69: brackets are nested"},
    };
    for (const auto& [text, expected] : rows) {
        const std::string message = complaint_about(text);
        CAPTURE(message);
        CHECK(contains(message, expected));
    }
    CHECK(complaint_about("a[x y]") == "r.txt:1:5: expected `,` or `]`\n  a[x y]\n      ^");
}

TEST_CASE("a common slip gets its remedy") {
    const std::vector<std::pair<std::string, std::string>> rows{
        {"a\u00a0>=1", "U+00A0"},
        {"\u200ba", "U+200B"},
        {"a>=1\u200b", "U+200B"},
        {"a\uff1e1\u00a0,<2", "U+FF1E"},
        {"a ; os_name == \u201cnt\u201d", "U+201C"},
        {std::string("a\nb\0c\0", 6), "UTF-16"},
        {"<!DOCTYPE html>", "web page"},
        {"pip install a", "leave out `pip install`"},
        {"a=1", "written `==`"},
        {"a@1.2", "write `a==1.2`"},
        {"https://h/a.git", "put `git+` before it"},
        {"a @ https://h/a.git@v1#subdirectory=py", "put `git+` before it"},
        {"git@h.org:me/a.git", "write `git+ssh://git@h.org/me/a.git`"},
        {"a @ git@h.org:me/a.git", "write `git+ssh://git@h.org/me/a.git`"},
    };
    for (const auto& [text, expected] : rows) {
        CAPTURE(text);
        CHECK(contains(read_files({{"r.txt", text}}).error().hint(), expected));
    }
}

TEST_CASE("errors show neither passwords nor the values of variables") {
    CHECK_FALSE(contains(complaint_about("git+ftp://me:s3cret@h/r"), "s3cret"));
    CHECK_FALSE(contains(complaint_about("git+https://me:s3cret/x@h/r"), "s3cret"));
    CHECK_FALSE(contains(complaint_about("git+ftp://h/${TOKEN}"), "s3cret"));
}

TEST_CASE("includes cannot nest without end") {
    Files chain;
    for (int i = 0; i < 100; ++i) {
        chain[fmt::format("{}.txt", i)] = fmt::format("-r {}.txt", i + 1);
    }
    CHECK(contains(read_files(chain, "0.txt").error().message(), "more than 50 deep"));
}
