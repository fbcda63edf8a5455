#include "base/fs/files.h"
#include "base/text/format.h"
#include "env/verify/blame.h"
#include "env/verify/import_records.h"
#include "support/catch.h"
#include "support/folders.h"

using namespace rwheel;

namespace {

/// Each distribution has one module, of its own name.
struct Site {
    Site() {
        for (const char* name : {"app", "lib", "other"}) {
            const base::Path record = folder.path() / fmt::format("{}-1.dist-info", name);
            base::create_directories(record);
            base::write_file(record / "RECORD", fmt::format("{}.py,,\n", name));
            installed.distributions.push_back({{*spec::PackageName::parse(name), *spec::Version::parse("1")}, record});
        }
    }

    [[nodiscard]] std::string file(std::string_view name) const { return base::to_text(folder.path() / name); }

    base::TempDirectory folder = test::scratch_directory();
    env::Installed installed;
};

} // namespace

TEST_CASE("the one that lacks a name is certain to be at fault, and one that the failure passes through may be") {
    const Site site;
    const auto suspects = [&](const env::Clues& clues) {
        const env::CheckResult result{.status = env::CheckResult::Status::Raised, .clues = {clues}};
        std::string text;
        const env::Blame blame = env::Investigator(site.installed).blame(*spec::PackageName::parse("app"), result, {});
        for (const env::Suspect& it : blame.suspects) {
            text += fmt::format("{}{} for {};", it.name, it.is_certain ? "" : "?", it.needed_by);
        }
        return text;
    };
    const std::string app = site.file("app.py");
    CHECK(suspects({{app}}).empty());
    CHECK(suspects({{app}, "gone", site.file("lib.py")}) == "lib for app;");
    CHECK(suspects({{app, site.file("lib.py")}}) == "lib? for app;");
    CHECK(suspects({{app, site.file("lib.py")}, "gone", site.file("other.py")}) == "other for lib;lib? for app;");
}

TEST_CASE("a change touches the checks whose traces have its modules") {
    const Site site;
    for (const auto& [changed, touched] : {std::pair("lib", "app lib"), std::pair("other", "other")}) {
        CAPTURE(changed);
        env::ImportRecords records;
        records.catch_up(site.installed, {}, {});
        for (const env::Distribution& it : site.installed.distributions) {
            const std::string name = it.name().to_string();
            records.record(it, {.distribution = it.name(), .modules = {name}},
                           {.trace = {name, name == "app" ? "lib" : "os"}}, "");
        }
        env::Names checks = records.catch_up(site.installed, {*spec::PackageName::parse(changed)}, {changed}).checks;
        checks.insert(*spec::PackageName::parse(changed));
        CHECK(base::join(checks, " ") == touched);
    }
}
