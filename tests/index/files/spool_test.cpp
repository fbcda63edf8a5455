#include "index/files/spool.h"

#include "support/catch.h"
#include "support/folders.h"

#include <array>
#include <future>

using namespace rwheel;
using namespace rwheel::index;

namespace {

constexpr auto block = Spool::block_size;

struct Scratch {
    base::TempDirectory folder = test::scratch_directory();
    wheel::Cache cache{folder.path()};

    [[nodiscard]] Spool open() const {
        return {cache, "key", true, [] {}};
    }

    [[nodiscard]] base::Path file_ending(std::string_view extension) const {
        const auto bucket = cache.bucket(wheel::Bucket::Partial);
        return (bucket / base::list_directory(bucket).at(0).name).replace_extension(extension);
    }
};

} // namespace

TEST_CASE("a spool keeps its pieces for the next run") {
    const Scratch scratch;
    {
        auto spool = scratch.open();
        spool.restart("tag", 3 * block + 5);
        spool.write(3 * block, "12345");
        spool.write(0, std::string(block + 7, 'a'));
    }

    SECTION("as it was left") {
        const auto spool = scratch.open();
        CHECK(spool.validator() == "tag");
        CHECK(spool.gaps() == std::vector<ByteRange>{{block + 7, 3 * block}});
    }
    SECTION("but for those that its file has lost") {
        base::File::open_to_update(scratch.file_ending(".data")).resize(block);
        CHECK(scratch.open().gaps() == std::vector<ByteRange>{{block, 3 * block + 5}});
    }
    SECTION("unless its state is torn") {
        const auto state = base::read_file(scratch.file_ending(".state"));
        for (std::size_t length = 0; length < state.size(); ++length) {
            base::write_file(scratch.file_ending(".state"), state.substr(0, length));
            CHECK(scratch.open().received() == 0);
        }
    }
}

TEST_CASE("a reader of a spool waits for its bytes, or for the failure") {
    const Scratch scratch;
    auto spool = scratch.open();
    spool.restart("", 2 * block);
    std::array<char, 8> buffer{};
    auto reading = std::async(std::launch::async, [&] { return spool.read(block + 1, buffer); });

    SECTION("bytes") {
        spool.write(block, "abc");
        CHECK(std::string_view(buffer.data(), reading.get()) == "bc");
    }
    SECTION("failure") {
        spool.fail(std::make_exception_ptr(base::network_error("cut")));
        CHECK(test::error_from([&] { reading.get(); }).message() == "cut");
    }
}
