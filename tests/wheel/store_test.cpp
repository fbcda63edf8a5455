#include "scratch_store.h"

#include "base/hash.h"
#include "base/little_endian.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/text.h"
#include "support/catch.h"
#include "wheel/inflate.h"
#include "wheel/record.h"

#include <algorithm>
#include <random>

using namespace rwheel;

namespace {

/// Makes the entry look as if it had been written before the last restart.
void move_to_earlier_boot(const wheel::StoredWheel& stored) {
    const auto path = stored.root.parent_path() / "manifest";
    auto bytes = base::replace_all(base::read_file(path), base::boot_id(), std::string(base::boot_id().size(), 'x'));
    bytes.resize(bytes.size() - 4);
    base::write_file(path, bytes + base::little_endian(wheel::update_crc(0, bytes), 4));
}

/// Repeats the last member's CRC and sizes in a descriptor after its data, and puts `local_crc` in its header.
std::string with_last_descriptor(std::string zip, std::string_view local_crc) {
    constexpr std::size_t flags = 6;
    constexpr std::size_t crc = 14;
    constexpr std::size_t directory_offset = 16;
    constexpr char has_descriptor = 8;

    const auto header = zip.rfind("PK\3\4");
    const auto directory = zip.find("PK\1\2");
    const auto descriptor = "PK\7\10" + zip.substr(header + crc, 12);
    zip[header + flags] |= has_descriptor;
    zip.replace(header + crc, 4, local_crc);
    zip.replace(zip.rfind("PK\5\6") + directory_offset, 4, base::little_endian(directory + descriptor.size(), 4));
    return zip.insert(directory, descriptor);
}

} // namespace

TEST_CASE("a stored wheel has the archive's files, sorted and described") {
    const test::ScratchStore store;
    std::string large(9 << 20, ' ');
    std::ranges::generate(large, [random = std::minstd_rand(1), at = 0]() mutable {
        return ++at % 64 == 0 ? static_cast<char>(random()) : 'a';
    });
    const auto path =
        store.make_wheel({{"demo/\xc3\xa9.py", ""}, {"demo/large", large}, {"tool", "#!", base::FileMode::Executable}});
    const auto stored = store.add(path);

    CHECK(stored.sha256 == base::hash_file(path).hex());
    CHECK(stored.dist_info == "demo-1.0.dist-info");
    CHECK(stored.find("tool")->mode == base::FileMode::Executable);
    CHECK(stored.find("demo/large")->hash.view() == wheel::RecordEntry::of("", large).hash);
    CHECK(stored.find("demo") == nullptr);
    std::vector<std::string> paths;
    for (const auto& file : stored.files) {
        paths.push_back(file.path);
        CHECK(file.hash.view() == "sha256=" + base::hash_file(stored.root / base::to_path(file.path)).base64url());
    }
    CHECK(paths == base::list_files_below(stored.root));
}

TEST_CASE("an edited or lost file never reaches a later install") {
    const test::ScratchStore store;
    const auto path = store.make_wheel({{"demo.py", "right"}});
    const auto stored = store.add(path);
    const auto file = stored.root / "demo.py";
    REQUIRE(store.holds(stored));

    SECTION("edited") {
        base::File::open_to_update(file).write_at(0, "wrong");
        base::set_modified_time(file, stored.find("demo.py")->modified_ns + 1'000'000'000);
    }
    SECTION("lost") {
        base::remove_file(file);
    }
    SECTION("with its whole folder") {
        base::remove_tree(stored.root);
    }
    SECTION("with a torn manifest") {
        base::File::open_to_update(stored.root.parent_path() / "manifest").resize(40);
    }
    CHECK_FALSE(store.holds(stored));
    CHECK(base::read_file(store.add(path).root / "demo.py") == "right");
}

TEST_CASE("after a restart, a recent entry is checked by content") {
    const test::ScratchStore store;
    const auto stored = store.add(store.make_wheel({{"demo.py", "right"}}));
    move_to_earlier_boot(stored);

    SECTION("whole") {
        CHECK(store.holds(stored));
    }
    SECTION("zeroed by a power cut, with its size and time as they were") {
        base::File::open_to_update(stored.root / "demo.py").write_at(0, std::string(5, '\0'));
        base::set_modified_time(stored.root / "demo.py", stored.find("demo.py")->modified_ns);
        CHECK_FALSE(store.holds(stored));
    }
}

TEST_CASE("a local wheel is read again only once its size or time changes") {
    const test::ScratchStore store;
    const auto path = store.make_wheel({{"demo.py", "one"}});
    const auto first = store.add(path);
    const auto time = base::file_info(path)->modified_ns;

    base::File::open_to_update(path).write_at(0, "not read");
    base::set_modified_time(path, time);
    CHECK(store.add(path).sha256 == first.sha256);

    base::set_modified_time(store.make_wheel({{"demo.py", "two"}}), time + 1'000'000'000);
    CHECK(base::read_file(store.add(path).root / "demo.py") == "two");
}

TEST_CASE("a renamed wheel is refused with both names, whether or not it is stored") {
    const test::ScratchStore store;
    const auto renamed = store.folder.path() / "demo-2.0-py3-none-any.whl";
    base::rename(store.make_wheel({}), renamed);
    const auto refusal = [&] { return test::error_from([&] { (void)store.add(renamed); }).message(); };

    CHECK(test::contains(refusal(), "says demo 2.0, but the metadata inside says demo 1.0"));
    CHECK(wheel::Store(wheel::Cache(store.root), wheel::Agreement::NameOnly).add_file(renamed).version == "1.0");
    CHECK(test::contains(refusal(), "says demo 2.0"));
}

TEST_CASE("a wheel may be kept under any name, if its own is given") {
    const test::ScratchStore store;
    const auto blob = store.folder.path() / "blob";
    base::rename(store.make_wheel({}), blob);
    CHECK(wheel::Store(wheel::Cache(store.root)).add_file(blob, "demo-1.0-py3-none-any.whl").name == "demo");
}

TEST_CASE("a wheel's metadata may not lie in the folder of another project") {
    const test::ScratchStore store;
    const auto add_with = [&](const std::string& folder) {
        const auto path = store.folder.path() / folder / "a_b-1-py3-none-any.whl";
        wheel::write_wheel(path, {{folder + "/METADATA", "Name: a-b\nVersion: 1\n"}, {folder + "/WHEEL", ""}});
        return store.add(path).dist_info;
    };
    for (const std::string folder : {"a_b-1.dist-info", "A.b-1.dist-info", "a-b-1.dist-info", "a_b.dist-info"}) {
        CHECK(add_with(folder) == folder);
    }
    CHECK(test::contains(test::error_from([&] { add_with("a_b_c-1.dist-info"); }).message(), "lies in"));
}

TEST_CASE("local headers may differ from the central directory where the content does not depend on it") {
    const test::ScratchStore store;
    const auto path = store.make_wheel({});
    std::string bytes = base::read_file(path);
    constexpr std::size_t version_needed = 4;

    SECTION("sizes before a CRC that comes later, as bsdtar writes") {
        base::write_file(path, with_last_descriptor(bytes, std::string(4, '\0')));
        CHECK(store.add(path).name == "demo");
    }
    SECTION("the version that ZIP64 needs, as Info-ZIP writes") {
        bytes[version_needed] = 45;
        base::write_file(path, bytes);
        CHECK(store.add(path).name == "demo");
    }
    SECTION("but not another CRC") {
        base::write_file(path, with_last_descriptor(bytes, "else"));
        CHECK(test::contains(test::error_from([&] { (void)store.add(path); }).message(), "disagree"));
    }
}

TEST_CASE("a wheel with any one byte changed is refused, or has the same files") {
    const test::ScratchStore store;
    const std::string content(300, 'x');
    const auto path = store.make_wheel({{"demo.py", content}});
    const auto bytes = base::read_file(path);
    const wheel::Cache cache(store.root);
    for (std::size_t place = 0; place < bytes.size(); ++place) {
        CAPTURE(place);
        auto changed = bytes;
        changed[place] = static_cast<char>(changed[place] ^ 0x11);
        base::write_file(path, changed);
        try {
            wheel::FileSource source(path);
            const auto staged = wheel::Store(cache).stage(source, base::to_text(path.filename()));
            CHECK(staged.content.files.size() == 4);
            CHECK(base::read_file(staged.content.root / "demo.py") == content);
        } catch (const base::Error& error) {
            CHECK(error.kind() == base::ErrorKind::BadInput);
        }
    }
    CHECK(base::list_directory(cache.bucket(wheel::Bucket::Temp)).empty());
}

TEST_CASE("many who repair one entry at once all get a whole one") {
    const test::ScratchStore store;
    const auto path = store.make_wheel({{"demo.py", "right"}});
    base::remove_file(store.add(path).root / "demo.py");
    std::vector<std::string> seen(8);
    base::parallel_for(
        8, [&](std::size_t index) { seen[index] = base::read_file(store.add(path).root / "demo.py"); }, 8);
    CHECK(seen == std::vector<std::string>(8, "right"));
}
