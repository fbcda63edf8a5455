#include "wheel/sdist.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "wheel/archive_reader.h"
#include "wheel/member_rules.h"
#include "wheel/zip_reader.h"

#include <algorithm>
#include <map>

namespace rwheel::wheel {
namespace {

/// The archive's symbolic links: their targets by their paths.
using Links = std::map<std::string, std::string>;

base::Error link_leaves_tree(std::string_view path, std::string_view target) {
    return unsafe_archive(fmt::format("the link `{}` leads outside the archive, to `{}`", path, target));
}

/// Walks `target` from the folder `at` as the system will, through other links, since after one of them `..` no longer
/// means what it seems to. False if it ever leaves the tree, or goes round in circles.
bool stays_inside(std::vector<std::string_view>& at, std::string_view target, const Links& links, int& hops_left) {
    if (--hops_left < 0 || target.starts_with('/') || base::contains(target, "\\") || base::contains(target, ":")) {
        return false;
    }
    for (const auto segment : base::split(target, '/')) {
        if (segment == "..") {
            if (at.empty()) {
                return false;
            }
            at.pop_back();
        } else if (!segment.empty() && segment != ".") {
            at.push_back(segment);
            if (const auto link = links.find(base::join(at, "/")); link != links.end()) {
                at.pop_back();
                if (!stays_inside(at, link->second, links, hops_left)) {
                    return false;
                }
            }
        }
    }
    return true;
}

/// Links come last, so that no file is ever written through one.
void create_links(const Links& links, const base::Path& folder) {
    for (const auto& [path, target] : links) {
        auto at = base::split(path, '/');
        at.pop_back();
        if (int hops_left = 40; !stays_inside(at, target, links, hops_left)) {
            throw link_leaves_tree(path, target);
        }
    }
    for (const auto& [path, target] : links) {
        base::create_symlink(base::to_path(target), folder / base::to_path(path));
    }
}

void write_member(ArchiveReader& reader, const ArchiveEntry& entry, const base::Path& path) {
    {
        const auto file = base::File::create(path, entry.mode);
        std::uint64_t written = 0;
        reader.extract(entry, [&](std::string_view bytes) {
            file.write_at(written, bytes);
            written += bytes.size();
        });
    }
    // Build tools compare times, but cannot put one from before 1980 into a wheel.
    constexpr std::int64_t year_1981 = 347'155'200;
    constexpr std::int64_t year_2100 = 4'102'444'800;
    base::set_modified_time(path, std::clamp(entry.modified, year_1981, year_2100) * 1'000'000'000);
}

/// The file, already unpacked, of which `entry` is a hard link.
base::Path hard_link_source(const ArchiveEntry& entry, const base::Path& folder) {
    if (entry.link_target.starts_with('/') || base::contains(entry.link_target, "../")) {
        throw link_leaves_tree(entry.name, entry.link_target);
    }
    auto source = folder / base::to_path(safe_member_path(entry.link_target));
    if (!base::is_file(source)) {
        throw damaged_archive(fmt::format("`{}` is a link to `{}`, which is missing", entry.name, entry.link_target));
    }
    return source;
}

bool is_zip(const base::Path& archive) {
    std::string magic(4, '\0');
    magic.resize(base::File::open_to_read(archive).read_at(0, magic));
    return magic == "PK\3\4" || base::equals_ignoring_case(base::to_text(archive.extension()), ".zip");
}

/// libarchive goes by the local headers, and other tools by the central directory.
void check_zip_headers(const base::Path& archive) {
    FileSource source(archive);
    // Opening it first holds the central directory to its limit.
    const ZipReader reader(source);
    ZipReader::check_consistency(source);
}

void unpack(const base::Path& archive, const base::Path& folder) {
    ArchiveReader reader(archive);
    MemberRules rules(reader.size());
    Links links;
    base::create_directories(folder);
    while (const auto entry = reader.next()) {
        const auto name = safe_member_path(entry->name);
        const auto path = folder / base::to_path(name);
        if (entry->kind == base::FileKind::Other) {
            throw unsafe_archive(fmt::format("`{}` is a device or a pipe", name));
        }
        if (entry->kind == base::FileKind::Directory) {
            rules.admit_folder(name);
            base::create_directories(path);
            continue;
        }
        const bool is_hard_link = entry->kind == base::FileKind::File && !entry->link_target.empty();
        const auto source = is_hard_link ? hard_link_source(*entry, folder) : base::Path();
        rules.admit_file(name, is_hard_link ? base::file_info(source)->size : entry->size);
        base::create_directories(path.parent_path());
        if (entry->kind == base::FileKind::Symlink) {
            links.emplace(name, entry->link_target);
        } else if (is_hard_link) {
            base::copy_file(source, path);
        } else {
            write_member(reader, *entry, path);
        }
    }
    create_links(links, folder);
}

} // namespace

base::Path unpack_sdist(const base::Path& archive, const base::Path& folder) {
    try {
        if (is_zip(archive)) {
            check_zip_headers(archive);
        }
        unpack(archive, folder);
    } catch (const base::Error& error) {
        throw error.within(base::to_text(archive.filename()));
    }
    const auto top = base::list_directory(folder);
    return top.size() == 1 && top[0].kind == base::FileKind::Directory ? folder / base::to_path(top[0].name) : folder;
}

} // namespace rwheel::wheel
