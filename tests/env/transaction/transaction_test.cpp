#include "env/transaction/transaction.h"

#include "env/scratch_environment.h"
#include "support/catch.h"

using namespace rwheel;
using test::ScratchEnvironment;

namespace {

/// Makes `allowed` renames and then no more, as if the process had died.
class DyingMover : public env::Mover {
public:
    explicit DyingMover(int allowed, bool moves_folders = true) : allowed_(allowed), moves_folders_(moves_folders) {}

    void rename(const base::Path& from, const base::Path& to) const override {
        if (!moves_folders_ && base::is_directory(from)) {
            throw base::disk_error("folders cannot be renamed here");
        }
        if (allowed_ == 0) {
            throw base::disk_error("dead");
        }
        Mover::rename(from, to);
        --allowed_;
    }

private:
    mutable int allowed_;
    bool moves_folders_;
};

/// An upgrade with one of everything: a folder that moves whole, one shared with another distribution and one with
/// the user, a lone module, a file that becomes a folder, and data outside site-packages.
struct Upgrade {
    Upgrade() {
        venv.change({}, {venv.wheel("demo", "1",
                                    {{"demo/__init__.py", "1"},
                                     {"demo/gone/old.py", "1"},
                                     {"demo/models/a.txt", "1"},
                                     {"ns/demo.py", "1"},
                                     {"lone.py", "1"},
                                     {"shape", "1"},
                                     {"demo-1.data/data/share/demo/x", "1"}}),
                         venv.wheel("other", "1", {{"ns/other.py", "other"}})});
        base::write_file(venv.site() / "demo/models/mine.bin", "weights");
        base::write_file(venv.site() / "__pycache__/lone.cpython-312.pyc", "bytecode of 1");
        before = venv.snapshot();
        next = venv.wheel("demo", "2",
                          {{"demo/__init__.py", "2"},
                           {"demo/fresh/new.py", "2"},
                           {"ns/demo.py", "2"},
                           {"lone.py", "2"},
                           {"shape/inner.py", "2"}});
    }

    [[nodiscard]] bool succeeds(const env::Mover& mover) const {
        try {
            venv.change({"demo-1"}, {next}, mover);
            return true;
        } catch (const base::Error&) {
            return false;
        }
    }

    [[nodiscard]] bool recovers(const env::Mover& mover) const {
        try {
            venv.recover(mover);
            return true;
        } catch (const base::Error&) {
            return false;
        }
    }

    ScratchEnvironment venv;
    ScratchEnvironment::Snapshot before;
    env::Payload next;
};

std::string files_below(const base::Path& folder) {
    auto files = base::list_files_below(folder);
    std::erase_if(files, [](const std::string& path) { return base::contains(path, ".dist-info/"); });
    return base::join(files, " ");
}

} // namespace

TEST_CASE("an upgrade replaces a distribution's files and nothing else") {
    const Upgrade upgrade;
    REQUIRE(upgrade.succeeds(env::Mover::real()));
    CHECK(files_below(upgrade.venv.site()) ==
          "demo/__init__.py demo/fresh/new.py demo/models/mine.bin lone.py ns/demo.py ns/other.py shape/inner.py");
    CHECK(base::read_file(upgrade.venv.site() / "ns/demo.py") == "2");
    CHECK_FALSE(base::exists(upgrade.venv.site() / "demo/gone"));
    CHECK_FALSE(base::exists(upgrade.venv.get().root() / "share"));
}

TEST_CASE("an upgrade that dies at any step leaves the environment as it was, even if its recovery dies too") {
    const bool moves_folders = GENERATE(true, false);
    const Upgrade upgrade;
    int step = 0;
    for (; !upgrade.succeeds(DyingMover(step, moves_folders)); ++step) {
        CAPTURE(moves_folders, step);
        // Each recovery gets one rename further, so every step of it is cut short once.
        for (int tries = 0; !upgrade.recovers(DyingMover(1, moves_folders)); ++tries) {
            REQUIRE(tries < 100);
        }
        REQUIRE(upgrade.venv.snapshot() == upgrade.before);
        REQUIRE_FALSE(base::exists(env::Journal::file_of(upgrade.venv.get())));
    }
    CHECK(step > 12);
    CHECK(base::read_file(upgrade.venv.site() / "demo/__init__.py") == "2");
}

TEST_CASE("a journal that is cut short, or points outside, is refused and nothing moves") {
    const Upgrade upgrade;
    REQUIRE_FALSE(upgrade.succeeds(DyingMover(3)));
    const base::Path file = env::Journal::file_of(upgrade.venv.get());
    const std::string whole = base::read_file(file);
    const auto halfway = upgrade.venv.snapshot();

    for (std::size_t length = 0; length < whole.size(); ++length) {
        base::write_file(file, whole.substr(0, length));
        REQUIRE_FALSE(upgrade.recovers(env::Mover::real()));
    }
    base::write_file(file, base::replace_all(whole, "site/lone.py", "../lone.py"));
    CHECK_FALSE(upgrade.recovers(env::Mover::real()));
    base::write_file(file, base::replace_all(whole, "\"version\":1", "\"version\":2"));
    CHECK(test::contains(test::error_from([&] { upgrade.venv.recover(); }).message(), "has format 2"));
    CHECK(upgrade.venv.snapshot() == halfway);
}

TEST_CASE("a file that one distribution overwrote comes back when it leaves") {
    const bool together = GENERATE(true, false);
    const ScratchEnvironment venv;
    const auto first = venv.wheel("first", "1", {{"common/x.py", "first"}, {"common/same.py", "same"}});
    const auto second = venv.wheel("second", "1", {{"common/x.py", "second"}, {"common/same.py", "same"}});
    if (together) {
        venv.change({}, {first, second});
    } else {
        venv.change({}, {first});
        venv.change({}, {second});
    }
    CHECK(base::read_file(venv.site() / "common/x.py") == "second");

    venv.change({"second-1"}, {});
    CHECK(base::read_file(venv.site() / "common/x.py") == "first");
    CHECK(base::read_file(venv.site() / "common/same.py") == "same");
    venv.change({"first-1"}, {});
    CHECK(base::list_directory(venv.site()).empty());
}

TEST_CASE("a folder of the user's is never traded for a file") {
    const ScratchEnvironment venv;
    base::write_file(venv.site() / "demo/mine", "mine");
    const auto before = venv.snapshot();
    const auto error = test::error_from([&] { venv.change({}, {venv.wheel("demo", "1", {{"demo", "file"}})}); });
    CHECK(test::contains(error.message(), "in the way"));
    CHECK(venv.snapshot() == before);
}

TEST_CASE("a RECORD that reaches outside the environment removes nothing") {
    const ScratchEnvironment venv;
    venv.change({}, {venv.wheel("demo", "1", {{"demo.py", ""}})});
    const base::Path outside = venv.get().root().parent_path() / "precious";
    base::write_file(outside, "keep");
    for (const std::string& row : {std::string("../../precious"), base::to_portable_text(outside), std::string("..")}) {
        CAPTURE(row);
        base::write_file(venv.site() / "demo-1.dist-info/RECORD", "demo.py,,\n" + row + ",,\n");
        CHECK(test::contains(test::error_from([&] { venv.change({"demo-1"}, {}); }).message(),
                             "outside the environment"));
    }
    CHECK(base::exists(outside));
    CHECK(base::exists(venv.site() / "demo.py"));
}

TEST_CASE("no wheel may replace the interpreter or rwheel's own state") {
    const ScratchEnvironment venv;
    for (const char* path : {"scripts/python", "scripts/Python3.12", "scripts/pythonw.exe", "data/bin/python3",
                             "data/pyvenv.cfg", "data/.rwheel/journal.json", "data/python.exe"}) {
        CAPTURE(path);
        const auto error =
            test::error_from([&] { return venv.wheel("demo", "1", {{fmt::format("demo-1.data/{}", path), ""}}); });
        CHECK(test::contains(error.message(), "belongs to the environment itself"));
    }
    CHECK_NOTHROW(venv.wheel("demo", "1", {{"demo-1.data/scripts/python-config-tool", ""}}));
}

TEST_CASE("small transactions all keep what they replaced") {
    const ScratchEnvironment venv;
    venv.change({}, {venv.wheel("demo", "0", {})});
    for (int version = 1; version <= 12; ++version) {
        venv.change({fmt::format("demo-{}", version - 1)}, {venv.wheel("demo", std::to_string(version), {})});
    }
    CHECK(base::list_directory(env::work_root(venv.get())).size() == 13);
    CHECK(env::State::load(venv.get()).history.size() == 13);
}

TEST_CASE("past the last transaction, at most 2 GiB is kept for undo") {
    const ScratchEnvironment venv;
    for (const char* name : {"a", "b", "c"}) {
        venv.change({}, {venv.wheel(name, "1", {})});
        base::write_file(venv.site() / fmt::format("{}-1.dist-info/RECORD", name),
                         fmt::format("{}.so,,1500000000\n", name));
    }
    for (const char* name : {"a-1", "b-1", "c-1"}) {
        venv.change({name}, {});
    }
    CHECK(base::list_directory(env::work_root(venv.get())).size() == 2);
}
