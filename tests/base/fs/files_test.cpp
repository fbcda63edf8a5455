#include "base/fs/files.h"

#include "base/fs/directory.h"
#include "base/fs/file_lock.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "support/catch.h"
#include "support/folders.h"

using namespace rwheel;

TEST_CASE("writing a file leaves its other hard links alone") {
    const auto scratch = test::scratch_directory();
    const base::Directory folder(scratch.path());
    base::write_file(scratch.path() / "stored", "original");
    REQUIRE(folder.hard_link("stored", folder, "installed"));

    base::write_file(scratch.path() / "installed", "changed");
    CHECK(base::read_file(scratch.path() / "stored") == "original");
}

TEST_CASE("a copy keeps the time, so that bytecode stays valid") {
    const auto scratch = test::scratch_directory();
    base::write_file(scratch.path() / "a", "text");
    base::set_modified_time(scratch.path() / "a", 1'500'000'000'000'000'000);
    base::copy_file(scratch.path() / "a", scratch.path() / "b");
    CHECK(base::read_file(scratch.path() / "b") == "text");
    CHECK(base::file_info(scratch.path() / "b")->modified_ns == 1'500'000'000'000'000'000);
}

TEST_CASE("a tree is listed in order and removed whole") {
    const auto scratch = test::scratch_directory();
    for (const char* name : {"t/b", "t/a/é ü", "t/a.txt"}) {
        base::write_file_atomically(scratch.path() / base::to_path(name), "", base::Durability::Synced);
    }
    CHECK(base::join(base::list_files_below(scratch.path()), "|") == "t/a.txt|t/a/é ü|t/b");
    CHECK_FALSE(base::remove_directory_if_empty(scratch.path() / "t"));
    base::remove_tree(scratch.path() / "t");
    CHECK(base::list_directory(scratch.path()).empty());
}

TEST_CASE("absence is an answer, and other failures name the path") {
    const auto scratch = test::scratch_directory();
    base::write_file(scratch.path() / "file", "");
    CHECK_FALSE(base::read_file_if_present(scratch.path() / "file" / "below"));
    const auto error = test::error_from([&] { base::create_directories(scratch.path() / "file" / "below"); });
    CHECK(test::contains(error.message(), base::to_text(scratch.path() / "file")));
}

TEST_CASE("a lack of space names the file system and the amount") {
    const auto scratch = test::scratch_directory();
    const auto error = test::error_from([&] { base::require_space(scratch.path() / "new", 900ULL << 40, "torch"); });
    CHECK(test::contains(error.message(), "torch needs 900.0 TiB"));
    CHECK(test::contains(error.message(), "`" + base::to_text(base::disk_space(scratch.path()).mount_point) + "`"));
}

TEST_CASE("shared locks admit each other and keep an exclusive one out") {
    const auto scratch = test::scratch_directory();
    const base::Path path = scratch.path() / "lock";
    {
        const auto first = base::FileLock::acquire(path, base::LockMode::Shared);
        CHECK(base::FileLock::try_acquire(path, base::LockMode::Shared));
        CHECK_FALSE(base::FileLock::try_acquire(path));
    }
    CHECK(base::FileLock::try_acquire(path));
}

TEST_CASE("a folder holds only what lies below it") {
    CHECK(base::is_within("/env/lib", "/env"));
    CHECK_FALSE(base::is_within("/environment", "/env"));
    CHECK_FALSE(base::is_within("/", "/env"));
}

TEST_CASE("hashes match hashlib's") {
    const auto scratch = test::scratch_directory();
    base::write_file(scratch.path() / "a", "abc");
    CHECK(base::hash_file(scratch.path() / "a").base64url() == "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
    CHECK(base::hash_file(scratch.path() / "a", "md5").hex() == "900150983cd24fb0d6963f7d28e17f72");
    CHECK(test::contains(test::error_from([] { return base::Hasher("sha257"); }).message(), "sha257"));
}
