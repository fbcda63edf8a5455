#include "base/text/url_text.h"

#include "support/catch.h"

using namespace rwheel;

TEST_CASE("credentials are taken out of every URL in a text") {
    CHECK(base::without_credentials("https://me:p@ss@a.test/x@1 and http://token@b.test") ==
          "https://a.test/x@1 and http://b.test");
    CHECK(base::without_credentials("git+ssh://git@a.test/r.git@v1") == "git+ssh://git@a.test/r.git@v1");
    CHECK(base::without_credentials("https://me:p/s#s@a.test/r@v1") == "https://a.test/r@v1");
    for (const std::string url : {"http://[::1]:80/r@v1", "http://a.test:80/r@v1", "file://C:/r@v1"}) {
        CHECK(base::without_credentials(url) == url);
    }
}

TEST_CASE("a path survives being a file URL") {
    const base::Path path = base::absolute_path(base::to_path("my wheels/é#1/torch-2+cpu%20.whl"));
    CHECK(base::file_url_path(base::file_url(path) + "#sha256=00") == path);
    CHECK_FALSE(base::file_url_path("https://a.test/x"));
    CHECK_FALSE(base::looks_like_url("C://wheels"));
}

TEST_CASE("a URL's file name is decoded and has no query") {
    CHECK(base::url_filename("https://a.test/torch-2%2Bcpu.whl?to=a/b#x") == "torch-2+cpu.whl");
    CHECK(base::percent_decode("100%zz%4%41") == "100%zz%4A");
}
