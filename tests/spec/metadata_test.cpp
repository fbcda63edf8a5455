#include "base/text/format.h"
#include "spec/direct_url.h"
#include "spec/entry_point.h"
#include "spec/ini.h"
#include "spec/metadata.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::spec;

TEST_CASE("core metadata is read up to its body") {
    const auto metadata = *CoreMetadata::parse(
        "Metadata-Version: 2.5\r\nname: My_Pkg\r\nVersion: 1.0\r\nLicense: one\r\n        \r\n  two\r\n"
        "Requires-Dist: a (>=1.*)\r\nRequires-Dist: b ;\r\n  extra == 'X'\r\nProvides-Extra: X\r\n"
        "Import-Name: pkg\r\nImport-Name: _pkg ; private\r\n\r\nRequires-Dist: prose\r\n");
    CHECK(metadata.name.to_string() == "my-pkg");
    CHECK(base::join(metadata.requirements, "|") == "a>=1|b ; extra == \"x\"");
    CHECK(metadata.headers.first("license") == "one\n\ntwo");
    CHECK(metadata.import_names() == std::vector<std::string>{"pkg"});
    CHECK(metadata.has_static_dependencies());
    CHECK(Headers::parse(metadata.headers.to_string()).to_string() == metadata.headers.to_string());
}

TEST_CASE("the fields end at the first whole blank line") {
    CHECK(Headers::without_body("Name: a\r\n \r\n\r\nbody\n\n") == "Name: a\r\n \r\n");
    CHECK(Headers::without_body("Name: a") == "Name: a");
    CHECK(Headers::is_complete("Name: a\n\n"));
    CHECK_FALSE(Headers::is_complete("Name: a\r\n\r"));
}

TEST_CASE("a release's identity is read without its requirements") {
    const auto metadata = *CoreMetadata::parse_identity("Name: A_b\nVersion: 01\nRequires-Dist: c\n");
    CHECK(fmt::format("{} {}", metadata.name, metadata.version) == "a-b 1");
    CHECK(metadata.requirements.empty());
}

TEST_CASE("bad metadata makes a release unusable, but not an installed package") {
    const std::string text = "Name: a\nVersion: 1\nRequires-Dist: b ; what == 'x'\nRequires-Dist: c\n";
    CHECK_FALSE(CoreMetadata::parse(text));
    CHECK(base::join(CoreMetadata::parse_installed(text)->requirements, "|") == "c");
    CHECK_FALSE(CoreMetadata::parse("Metadata-Version: 3.0\nName: a\nVersion: 1\n"));
    CHECK(CoreMetadata::parse("Name: a\n").error().message() == "the metadata has no Version field");
}

TEST_CASE("an sdist's dependencies are reliable from version 2.2 on, unless dynamic") {
    CHECK_FALSE(CoreMetadata::parse("Metadata-Version: 2.1\nName: a\nVersion: 1\n")->has_static_dependencies());
    const std::string head = "Metadata-Version: 2.4\nName: a\nVersion: 1\nDynamic: ";
    CHECK(CoreMetadata::parse(head + "summary")->has_static_dependencies());
    for (const char* field : {"requires-dist", "Requires-Python", "provides-extra"}) {
        CHECK_FALSE(CoreMetadata::parse(head + field)->has_static_dependencies());
    }
}

TEST_CASE("INI files") {
    const auto ini = *Ini::parse(
        "; note\n[global]\nIndex-URL: https://h/\nfind-links =\n  one\n\n  two\n[install]\n  a = 1\n  b = 2\n");
    CHECK(ini.find("global", "index-url") == "https://h/");
    CHECK(ini.find("global", "find-links") == "one\ntwo");
    CHECK(ini.find("install", "b") == "2");
    CHECK(Ini::parse("[a]\nwords\n").error().message() == "line 2: expected `key = value`");
}

TEST_CASE("entry points give scripts that are safe to write") {
    CHECK((*EntryPoint::parse_scripts(
               "a=b\n[plugins]\n[odd\n[console_scripts]\nTool=a.b : c.d [x]\n  t2 = a:f\n[gui_scripts]\ng = a:g\n") ==
           std::vector<EntryPoint>{{"Tool", "a.b", "c.d"}, {"t2", "a", "f"}, {"g", "a", "g", true}}));
    for (const std::string line : {"../t = a:f", "a\\t = a:f", "C:t = a:f", "t = a", "t = a:f;import os"}) {
        CAPTURE(line);
        CHECK_FALSE(EntryPoint::parse_scripts("[console_scripts]\n" + line));
    }
}

TEST_CASE("direct_url.json holds no credentials, and reads back") {
    auto git = *DirectUrl::parse("git+https://me:pw@h/r.git@v1#subdirectory=py");
    git.commit = "abc";
    CHECK(git.to_json().dump() ==
          base::Json::parse(R"({"url": "https://h/r.git", "vcs_info": {"vcs": "git", "commit_id": "abc",
                                                        "requested_revision": "v1"}, "subdirectory": "py"})")
              ->dump());
    const auto recorded = *DirectUrl::from_json(git.to_json());
    CHECK(recorded.same_source(*DirectUrl::parse("git+https://h/r@v1#subdirectory=py")));
    CHECK(recorded.same_source(*DirectUrl::parse("git+https://h/r@abc#subdirectory=py")));
    CHECK_FALSE(recorded.same_source(*DirectUrl::parse("git+https://h/r@v2#subdirectory=py")));

    const auto archive = *DirectUrl::parse("https://h/a.zip#sha256=" + std::string(64, 'A'));
    CHECK(DirectUrl::from_json(archive.to_json())->hashes.at(0).hex == std::string(64, 'a'));
}

TEST_CASE("what a URL has encoded stays encoded, so that it cannot add to a lock") {
    for (const std::string url : {"https://h/a.zip#subdirectory=a%20--pre%26b", "git+https://h/r@a%23b%40c/v1+x"}) {
        CHECK(DirectUrl::parse(url)->to_string() == url);
    }
    for (const char* url : {"https://h/a.zip#subdirectory=a%0A--pre", "git+https://h/r@a%00", "https://h/\x1b.zip"}) {
        CAPTURE(url);
        CHECK_FALSE(DirectUrl::parse(url));
    }
}

TEST_CASE("a hash in a URL is checked or refused, and other fragments are passed over") {
    CHECK(DirectUrl::parse("https://h/a.zip#shallow"));
    CHECK_FALSE(DirectUrl::parse("https://h/a.zip#sha3_256=ab"));
    CHECK_FALSE(DirectUrl::parse("https://h/a.zip#blake2b=ab"));
}
