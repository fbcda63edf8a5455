#include "wheel/sdist.h"

#include "base/fs/files.h"
#include "support/catch.h"
#include "support/folders.h"

#include <archive.h>
#include <archive_entry.h>

using namespace rwheel;

namespace {

enum class Kind { File, Symlink, HardLink, Pipe };

struct Member {
    std::string name;
    /// Or a link's target.
    std::string content;
    Kind kind = Kind::File;
};

std::string archive_of(const std::vector<Member>& members, bool zip) {
    std::string bytes(1 << 16, '\0');
    std::size_t used = 0;
    auto* writer = archive_write_new();
    archive_write_set_format(writer, zip ? ARCHIVE_FORMAT_ZIP : ARCHIVE_FORMAT_TAR_GNUTAR);
    archive_write_add_filter(writer, zip ? ARCHIVE_FILTER_NONE : ARCHIVE_FILTER_GZIP);
    archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
    for (const auto& [name, content, kind] : members) {
        auto* entry = archive_entry_new();
        archive_entry_set_pathname(entry, name.c_str());
        archive_entry_set_mode(entry, 0644 | (kind == Kind::Symlink ? AE_IFLNK
                                              : kind == Kind::Pipe  ? AE_IFIFO
                                                                    : AE_IFREG));
        archive_entry_set_size(entry, kind == Kind::File ? std::ssize(content) : 0);
        if (kind == Kind::Symlink) {
            archive_entry_set_symlink(entry, content.c_str());
        } else if (kind == Kind::HardLink) {
            archive_entry_set_hardlink(entry, content.c_str());
        }
        archive_write_header(writer, entry);
        archive_write_data(writer, content.data(), kind == Kind::File ? content.size() : 0);
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes.substr(0, used);
}

struct Scratch {
    explicit Scratch(std::initializer_list<Member> members, bool zip = false) {
        base::write_file(archive, archive_of(members, zip));
    }

    [[nodiscard]] base::Path unpack() const { return wheel::unpack_sdist(archive, folder.path() / "out"); }
    [[nodiscard]] std::string refusal() const {
        return test::error_from([&] { (void)unpack(); }).message();
    }

    base::TempDirectory folder = test::scratch_directory();
    base::Path archive = folder.path() / "demo-1.0.tar.gz";
};

std::string refusal_of(std::initializer_list<Member> members) {
    return Scratch(members).refusal();
}

} // namespace

TEST_CASE("a source archive unpacks to its top folder") {
    const Scratch sdist({{"./demo-1.0/src/PKG-INFO", "deep"}, {"demo-1.0/PKG-INFO", "top"}}, GENERATE(false, true));
    CHECK(base::list_files_below(sdist.unpack()) == std::vector<std::string>{"PKG-INFO", "src/PKG-INFO"});
}

TEST_CASE("links within a source archive are kept, as are names beyond ASCII") {
    const Scratch sdist({{"d/\xc3\xa9", "text"},
                         {"d/docs/soft", "../\xc3\xa9", Kind::Symlink},
                         {"d/hard", "d/\xc3\xa9", Kind::HardLink}});
    const auto project = sdist.unpack();
    CHECK(base::read_file(project / base::to_path("\xc3\xa9")) == "text");
    CHECK(base::read_file(project / "docs" / "soft") == "text");
    CHECK(base::read_file(project / "hard") == "text");
}

TEST_CASE("a source archive cannot reach outside its folder") {
    CHECK(test::contains(refusal_of({{"d/../../x", ""}}), "outside"));
    CHECK(test::contains(refusal_of({{"d/l", "/etc", Kind::Symlink}}), "outside"));
    CHECK(test::contains(refusal_of({{"d/l", "../..", Kind::Symlink}}), "outside"));
    CHECK(test::contains(refusal_of({{"d/l", "../demo-1.0.tar.gz", Kind::HardLink}}), "outside"));
    CHECK(test::contains(refusal_of({{"d/up", "..", Kind::Symlink}, {"d/l", "up/..", Kind::Symlink}}), "outside"));
    CHECK(test::contains(refusal_of({{"d/l", ".", Kind::Symlink}, {"d/l/x", ""}}), "both a file or link"));
    CHECK(test::contains(refusal_of({{"d/p", "", Kind::Pipe}}), "pipe"));
    CHECK(test::contains(refusal_of({{"d/a", "1"}, {"d/a", "2"}}), "duplicate"));
}

TEST_CASE("a ZIP's local headers must name what its central directory does") {
    const Scratch sdist({{"d/aa", "text"}, {"d/soft", "aa", Kind::Symlink}}, true);
    std::string bytes = base::read_file(sdist.archive);
    CHECK(base::read_file(sdist.unpack() / "soft") == "text");
    base::write_file(sdist.archive, bytes.replace(bytes.find("d/aa"), 4, "d/zz"));
    CHECK(test::contains(sdist.refusal(), "disagree"));
}

TEST_CASE("a source archive that is cut short is named as damaged") {
    const Scratch sdist({Member{"d/a", std::string(20000, 'a')}});
    base::write_file(sdist.archive, base::read_file(sdist.archive).substr(0, 70));
    CHECK(test::contains(sdist.refusal(), "demo-1.0.tar.gz: the archive is damaged"));
}
