#include "base/fs/files.h"
#include "base/fs/temp_directory.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/packages/import_forecast.h"
#include "support/catch.h"

using namespace rwheel;

namespace {

std::string imported_by(std::string_view source) {
    return base::join(env::imports_in(source, "a.b"), " ");
}

} // namespace

TEST_CASE("the imports that run as a module loads are told from its source") {
    CHECK(imported_by("import os, x.y as z  # and w\r\n") == "os x.y");
    CHECK(imported_by("from . import c\nfrom ..d import *\nfrom .e import f as g") == "a.b a.b.c a.d a.b.e a.b.e.f");
    CHECK(imported_by("from x import (\n    p,  # one\n    q as r,\n)\nimport y") == "x x.p x.q y");
    CHECK(imported_by("try:\n    import x\nexcept ImportError:\n    import y\nif ready:\n    import z") == "x z");
    CHECK(imported_by("def f(\n    a,\n) -> tuple[\n    int,\n]:\n    import x\n\n# note\n    import y\nimport z") ==
          "z");
    CHECK(imported_by("if TYPE_CHECKING:\n    import x\nelse:\n    import y") == "y");
    CHECK(imported_by("\"\"\"Use it so:\nimport x\n\"\"\"\nimport y") == "y");
    CHECK(imported_by("from x\nfrom x import (").starts_with("x"));
}

TEST_CASE("a forecast lists sources in the order of loading, and gets past cycles and namespaces") {
    const base::TempDirectory site(base::system_temp_directory(), "forecast-");
    for (const auto& [path, source] : {std::pair{"app/__init__.py", "from . import core, absent\nimport os"},
                                       {"app/core.py", "import space.lib.part, app"},
                                       {"app/unused.py", ""},
                                       {"space/lib/__init__.py", ""},
                                       {"space/lib/part.py", "import torch"}}) {
        base::create_directories((site.path() / path).parent_path());
        base::write_file(site.path() / path, source);
    }
    env::ImportForecast all(site.path());
    all.follow({"app"});
    CHECK(base::join(all.sources(), " ") == "app/__init__.py app/core.py space/lib/__init__.py space/lib/part.py");
    CHECK(base::join(all.reach_of({"app"}), " ") == "app os space torch");

    env::ImportForecast own(site.path(), std::set<std::string>{"app"});
    own.follow({"app"});
    CHECK(base::join(own.reach_of({"app"}), " ") == "app os space");
}
