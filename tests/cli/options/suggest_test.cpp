#include "cli/options/suggest.h"

#include "support/catch.h"

using namespace rwheel::cli;

TEST_CASE("only a near miss gets a suggestion") {
    CHECK(did_you_mean("isntall", {"list", "install", "uninstall"}) == "did you mean `install`?");
    CHECK(did_you_mean("--dryrun", {"--dry-run", "--user"}) == "did you mean `--dry-run`?");
    CHECK(did_you_mean("frobnicate", {"list", "install"}).empty());
}
