#include "base/fs/files.h"

#include "base/fs/directory.h"
#include "base/os/support_win32.h"
#include "base/text/url_text.h"
#include "support/catch.h"
#include "support/folders.h"

#include <thread>

using namespace rwheel;
using namespace std::chrono_literals;
namespace win32 = base::win32;

namespace {

/// Opens a file as a virus scanner may: so that nobody else can.
base::Handle hold(const base::Path& path) {
    auto file = win32::own(CreateFileW(path.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, 0, nullptr));
    REQUIRE(file);
    return file;
}

std::jthread hold_briefly(const base::Path& path) {
    return std::jthread([file = hold(path)]() mutable {
        std::this_thread::sleep_for(100ms);
        file = {};
    });
}

} // namespace

// Wine would accept a long path without its prefix, so the prefix itself is what is checked.
TEST_CASE("every kind of path gets the prefix that lifts the length limit") {
    const auto extended = [](std::string_view path) { return win32::narrow(win32::extended(base::to_path(path))); };
    CHECK(extended("C:/a/./b/../é/") == R"(\\?\C:\a\é)");
    CHECK(extended(R"(C:\)") == R"(\\?\C:\)");
    CHECK(extended(R"(\\server\share\a\..\b)") == R"(\\?\UNC\server\share\b)");
    CHECK(extended(R"(\\?\C:\a)") == R"(\\?\C:\a)");
    CHECK(extended(R"(\\?\UNC\server\share\a)") == R"(\\?\UNC\server\share\a)");
    CHECK(extended(R"(C:\a\aux.py)") == R"(\\?\C:\a\aux.py)");
    CHECK(extended("a") == R"(\\?\)" + base::to_text(base::absolute_path(".") / "a"));
    CHECK(extended("C:/" + std::string(200, 'a') + "/" + std::string(200, 'b')).size() == 408);
}

TEST_CASE("a network share stays one") {
    const base::Path file = base::absolute_path(base::to_path("//server/share/a b")) / "c.whl";
    CHECK(base::to_text(file.parent_path()) == R"(\\server\share\a b)");
    CHECK(base::file_url(file) == "file://server/share/a%20b/c.whl");
    CHECK(base::to_text(*base::file_url_path(base::file_url(file))) == base::to_text(file));
}

TEST_CASE("a drive is found in each spelling of a file URL") {
    CHECK(base::to_text(*base::file_url_path(GENERATE("file:///C:/a", "file://C:/a", "file:C:/a"))) == R"(C:\a)");
}

TEST_CASE("letter case does not put a path outside a folder") {
    CHECK(base::is_within(base::to_path(R"(c:\Émile\VENV\lib)"), base::to_path("C:/émile/venv")));
    CHECK_FALSE(base::is_within(R"(D:\venv\lib)", R"(C:\venv)"));
}

TEST_CASE("files work far past 260 characters, and with any letters") {
    const auto scratch = test::scratch_directory();
    const std::string name = std::string(200, 'a') + "/Ærø 模型 🙂/" + std::string(200, 'b');
    base::write_file_atomically(scratch.path() / base::to_path(name), "text");
    CHECK(base::list_files_below(scratch.path()) == std::vector{name});
    CHECK(base::read_file(scratch.path() / base::to_path(name)) == "text");
    base::remove_tree(scratch.path());
    CHECK_FALSE(base::exists(scratch.path()));
}

TEST_CASE("a name that Windows cannot use is refused, and nothing is made") {
    const auto scratch = test::scratch_directory();
    const base::Directory folder(scratch.path());
    const std::string name = GENERATE("NUL", "con", "Com1", "a:stream", "what?", "dot.", "space ", "a\\b", "aux/x.py");
    CAPTURE(name);
    const auto error = test::error_from([&] { return folder.create_file(name, base::FileMode::Plain); });
    CHECK(test::contains(error.message(), "`" + name + "` on Windows"));
    CHECK(test::error_from([&] { folder.create_directory(name); }).kind() == base::ErrorKind::BadInput);
    CHECK(base::list_directory(scratch.path()).empty());
}

TEST_CASE("a brief lock is waited out") {
    const auto scratch = test::scratch_directory();
    const base::Path file = scratch.path() / "folder" / "file";
    base::write_file(file, "old");
    const auto scanner = hold_briefly(file);

    SECTION("reading") {
        CHECK(base::read_file(file) == "old");
    }
    SECTION("moving") {
        base::rename(file, scratch.path() / "moved");
        CHECK(base::read_file(scratch.path() / "moved") == "old");
    }
    SECTION("replacing") {
        base::write_file_atomically(file, "new");
        CHECK(base::read_file(file) == "new");
    }
    SECTION("removing") {
        CHECK(base::remove_file(file));
    }
    SECTION("removing its folder") {
        base::remove_tree(file.parent_path());
        CHECK_FALSE(base::exists(file.parent_path()));
    }
}

TEST_CASE("a lasting lock is named, and the rest of the tree still goes") {
    const auto scratch = test::scratch_directory();
    for (const char* name : {"a", "held", "z"}) {
        base::write_file(scratch.path() / name, "");
    }
    const auto holder = hold(scratch.path() / "held");
    const auto error = test::error_from([&] { base::remove_tree(scratch.path()); });
    CHECK(test::contains(error.message(), base::to_text(scratch.path() / "held")));
    CHECK(test::contains(error.hint(), "close the program"));
    CHECK(base::list_files_below(scratch.path()) == std::vector<std::string>{"held"});
}

TEST_CASE("read-only files, as git leaves, are removed") {
    const auto scratch = test::scratch_directory();
    const base::Path file = scratch.path() / "objects" / "pack";
    base::write_file(file, "");
    REQUIRE(SetFileAttributesW(file.c_str(), FILE_ATTRIBUTE_READONLY));
    base::remove_tree(file.parent_path());
    CHECK_FALSE(base::exists(file.parent_path()));
}

TEST_CASE("a folder replaces only an empty one") {
    const auto scratch = test::scratch_directory();
    base::write_file(scratch.path() / "new" / "a", "");
    base::write_file(scratch.path() / "full" / "b", "");
    base::create_directories(scratch.path() / "empty");
    CHECK_FALSE(base::rename_directory_if_vacant(scratch.path() / "new", scratch.path() / "full"));
    CHECK(base::rename_directory_if_vacant(scratch.path() / "new", scratch.path() / "empty"));
    CHECK(base::list_files_below(scratch.path()) == std::vector<std::string>{"empty/a", "full/b"});
}
