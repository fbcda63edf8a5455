#include "index/location.h"

#include "base/text/url_text.h"
#include "index/http/credentials.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::index;

TEST_CASE("a location shows no credentials, and equals itself without them") {
    const auto location = *Location::simple("https://me:secret@example.org/simple");
    CHECK(location.url() == "https://example.org/simple/");
    CHECK(location == *Location::simple("https://example.org/simple/"));
    CHECK(Location::flat("wheels")->url() == base::file_url("wheels"));
}

TEST_CASE("a malformed location is refused without showing its password") {
    for (const auto* url : {"ftp://me:secret@example.org", "https://me:secret/x@example.org/", "https://"}) {
        CAPTURE(url);
        CHECK_FALSE(test::contains(Location::simple(url).error().message(), "secret"));
    }
}

TEST_CASE("credentials go only to their own server") {
    Credentials credentials;
    credentials.remember("https://me%40work:p%2Fw@Example.org/a/simple/");
    credentials.remember("https://token@example.org/b/simple/");
    credentials.remember("http://plain:text@old.example.org/");

    CHECK(credentials.find(*index::Url::parse("https://example.org:443/a/files/x.whl"))->user == "me@work");
    CHECK(credentials.find(*index::Url::parse("https://example.org/a/files/x.whl"))->password == "p/w");
    CHECK(credentials.find(*index::Url::parse("https://example.org/b/files/x.whl"))->user == "token");
    CHECK(credentials.find(*index::Url::parse("https://old.example.org/x"))->user == "plain");
    CHECK_FALSE(credentials.find(*index::Url::parse("http://example.org/a/simple/")));
    CHECK_FALSE(credentials.find(*index::Url::parse("https://example.org:8443/a/simple/")));
    CHECK_FALSE(credentials.find(*index::Url::parse("https://files.example.org/a/simple/")));
}

TEST_CASE("a URL prints without its password and its signature, and keeps both for requests") {
    const index::Url url = *index::Url::parse("https://me@work:p%2Fw@Example.org/a.whl?sig=c2lnbmVk#part");
    CHECK(url.to_string() == "https://Example.org/a.whl?sig=***");
    CHECK(url.bare() == "https://Example.org/a.whl?sig=c2lnbmVk");
    CHECK(url.server().to_string() == "example.org:443");
    CHECK(url.login()->user + " " + url.login()->password == "me@work p/w");
    CHECK_FALSE(test::contains(index::Url::parse("https://me:se/cret@example.org/").error().message(), "cret"));
}
