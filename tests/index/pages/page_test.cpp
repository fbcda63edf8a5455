#include "index/pages/page_builder.h"

#include "base/text/url_text.h"
#include "index/pages/listing.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::index;

namespace {

const Mirrors no_mirrors({});
const auto address = no_mirrors.address_of("https://example.org/simple/demo/");
const std::string sha256(64, 'a');

Page html(const std::string& text) {
    return parse_html_page(text, address, no_mirrors);
}

Page json(const std::string& text) {
    return parse_json_page(text, address, no_mirrors);
}

std::vector<std::string> urls(const Page& page) {
    std::vector<std::string> result;
    result.reserve(page.files.size());
    for (const auto& file : page.files) {
        result.push_back(file.url);
    }
    return result;
}

} // namespace

TEST_CASE("both forms of a page give the same file, which survives the cache") {
    const File expected{.filename = "demo-1+cpu-py3-none-any.whl",
                        .url = "https://example.org/simple/demo-1%2Bcpu-py3-none-any.whl",
                        .hashes = {{"sha256", sha256}},
                        .upload_time = 1783510133,
                        .requires_python = ">=3.9,<4",
                        .yanked = "it's bad",
                        .has_metadata_file = true,
                        .metadata_hash = spec::FileHash{"sha256", sha256}};
    const auto from_html = html("<A HREF='../demo-1%2Bcpu-py3-none-any.whl#sha256=" + sha256 +
                                "'\n data-requires-python=\"&gt;=3.9,&#x3c;4\" data-yanked = \"it&#39;s bad\""
                                " data-upload-time=2026-07-08T11:28:53Z data-core-metadata=sha256=" +
                                sha256 + ">other text</A>");
    const auto from_json = json(R"({"files": [{"filename": "demo-1+cpu-py3-none-any.whl", "size": null,
        "url": "../demo-1%2Bcpu-py3-none-any.whl", "requires-python": ">=3.9,<4", "yanked": "it's bad",
        "upload-time": "2026-07-08T11:28:53.123456Z", "hashes": {"blake9": "0", "sha256": ")" +
                                sha256 + R"("}, "core-metadata": {"sha256": ")" + sha256 + R"("}}]})");
    CHECK(from_html.files == std::vector{expected});
    CHECK(from_json.files == std::vector{expected});
    CHECK(Listing(pack_page(from_json), "").files() == std::vector{expected});
}

TEST_CASE("a yank needs no reason") {
    CHECK(html("<a href=d-1.zip data-yanked>").files.at(0).yanked == "");
    CHECK(json(R"({"files": [{"url": "d-1.zip", "yanked": true}]})").files.at(0).yanked == "");
    CHECK_FALSE(json(R"({"files": [{"url": "d-1.zip", "yanked": false}]})").files.at(0).yanked);
    CHECK_FALSE(json(R"({"files": [{"url": "d-1.zip", "yanked": ""}]})").files.at(0).yanked);
}

TEST_CASE("the newer name for a metadata file overrides the older") {
    const auto has_file = [](const std::string& members) {
        return json(R"({"files": [{"url": "d-1.zip", )" + members + "}]}").files.at(0).has_metadata_file;
    };
    CHECK(has_file(R"("dist-info-metadata": true)"));
    CHECK_FALSE(has_file(R"("dist-info-metadata": true, "core-metadata": false)"));
    CHECK(html("<a href=d-1.zip data-dist-info-metadata=true>").files.at(0).has_metadata_file);
}

TEST_CASE("links are read as a browser reads them") {
    CHECK(urls(html("<!-- <a href=no-1.zip> --><script>'<a href=no-2.zip>'</script> 1 < 2"
                    "<a href='/a b-1.zip?x=1&amp;y=2&z'/><base href='//cdn.example.org/f/'><a href=b-1.zip>"
                    "<a href=../><a name=top><a href='cut-1.zip")) ==
          std::vector<std::string>{"https://example.org/a%20b-1.zip?x=1&y=2&z", "https://cdn.example.org/f/b-1.zip"});
}

TEST_CASE("only a page's first base counts") {
    CHECK(urls(html("<base target=_top><base href=a/><base href=b/><a href=d-1.zip>")) ==
          std::vector<std::string>{"https://example.org/simple/demo/a/d-1.zip"});
}

TEST_CASE("a link on a local page stays a URL of this machine, with a drive or without") {
    const std::string folder = base::file_url(base::absolute_path("my index"));
    const Page page = parse_html_page("<a href=../d-1.zip>", no_mirrors.address_of(folder + "/d/"), no_mirrors);
    CHECK(urls(page) == std::vector{folder + "/d-1.zip"});
}

TEST_CASE("the strongest of several hashes is the one that is checked") {
    const std::string md5(32, 'b');
    CHECK(File::at("https://h/d-1.zip#md5=" + md5 + "&sha256=" + sha256).hashes.at(0).hex == sha256);
    const std::string both = R"({"md5": ")" + md5 + R"(", "sha256": ")" + sha256 + R"("})";
    const File file = json(R"({"files": [{"url": "d-1.zip#sha256=)" + sha256 + R"(", "hashes": )" + both +
                           R"(, "core-metadata": )" + both + "}]}")
                          .files.at(0);
    CHECK(file.hashes == std::vector<spec::FileHash>{{"sha256", sha256}, {"md5", md5}});
    CHECK(file.metadata_hash->hex == sha256);
}

TEST_CASE("a server cannot name local files or paths") {
    CHECK(html("<a href='file:///tmp/d-1.zip'><a href='ftp://example.org/d-1.zip'>").files.empty());
    CHECK(html("<a href='..%2F..%2Fd-1.zip'>").files.at(0).filename == "d-1.zip");
    CHECK(json(R"({"files": [{"url": "d-1.zip", "filename": "../d-1.zip"}]})").files.empty());
}

TEST_CASE("a quarantined project has no files, and says why") {
    for (const auto& page :
         {html("<meta name=pypi:project-status content=quarantined><a href=d-1.zip>"
               "<meta name=pypi:project-status-reason content=malware>"),
          json(R"({"project-status": {"status": "quarantined", "reason": "malware"}, "files": [{"url": "d-1.zip"}]})"),
          json(R"({"meta": {"project-status": "quarantined", "project-status-reason": "malware"}, "files": []})")}) {
        CHECK(page.status == PageStatus::Quarantined);
        CHECK(page.notice == "quarantined: malware");
        CHECK(page.files.empty());
    }
    CHECK(json(R"({"project-status": {"state": "archived"}, "files": []})").status == PageStatus::Found);
}

TEST_CASE("a page that cannot be understood is an error, never an empty list") {
    CHECK(
        test::contains(test::error_from([] { json(R"({"meta": {"api-version": "2.0"}})"); }).message(), "version 2.0"));
    CHECK_THROWS_AS(html("<meta name=pypi:repository-version content=10.0>"), base::Error);
    CHECK_THROWS_AS(json(R"({"files": [)"), base::Error);
    CHECK_THROWS_AS(json("[]"), base::Error);
}
