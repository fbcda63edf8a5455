#include "wheel/member_rules.h"

#include "base/fs/path.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "wheel/limits.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

using base::parent_of;

/// The most that a member may hold. Those that describe the package are read into memory whole.
std::optional<std::uint64_t> size_limit_of(std::string_view path) {
    const auto [top, name] = base::split_once(path, '/').value_or(std::pair{std::string_view(), path});
    if (top.ends_with(".dist-info") && name == "RECORD") {
        return max_record_bytes;
    }
    const bool describes = top.ends_with(".dist-info")
                               ? name == "METADATA" || name == "WHEEL" || name == "entry_points.txt"
                               : name == "PKG-INFO" || name == "pyproject.toml";
    return describes ? std::optional(max_metadata_bytes) : std::nullopt;
}

base::Error both_file_and_folder(std::string_view path) {
    return unsafe_archive(fmt::format("`{}` is both a file or link and a folder", path));
}

} // namespace

base::Error unsafe_archive(std::string_view reason) {
    return base::bad_input(fmt::format("the archive is refused: {}", base::printable(reason)),
                           "choose another version, and tell whoever publishes this one");
}

base::Error damaged_archive(std::string_view reason) {
    return base::bad_input(fmt::format("the archive is damaged: {}", base::printable(reason)),
                           "get the file again from its source, or choose another version");
}

base::Error oversized_member(std::string_view path, std::uint64_t limit) {
    return unsafe_archive(fmt::format("`{}` is larger than the limit of {}", path, base::format_bytes(limit)));
}

std::string safe_member_path(std::string_view name) {
    if (name.size() > max_path_bytes) {
        throw unsafe_archive(fmt::format("`{}...` is longer than {} bytes", name.substr(0, 60), max_path_bytes));
    }
    if (name.starts_with('/') || (name.size() > 1 && name[1] == ':')) {
        throw unsafe_archive(fmt::format("`{}` is an absolute path", name));
    }
    // On Windows a colon names a stream of another file.
    const bool colons_are_safe = !base::host_is_windows();
    if (std::ranges::any_of(name,
                            [&](unsigned char c) { return c < ' ' || c == '\\' || (c == ':' && !colons_are_safe); })) {
        throw unsafe_archive(fmt::format("`{}` has a character that is not safe in a file name", name));
    }
    std::string path;
    path.reserve(name.size());
    for (const auto segment : base::split(name, '/')) {
        // Windows may drop the dots and spaces that end a name.
        if (segment.starts_with("..") && segment.find_first_not_of(". ") == std::string_view::npos) {
            throw unsafe_archive(fmt::format("`{}` leads outside the folder that it is unpacked in", name));
        }
        if (!segment.empty() && segment != ".") {
            path.append(path.empty() ? "" : "/").append(segment);
        }
    }
    return path;
}

std::size_t MemberRules::AsHostCompares::operator()(const std::string& path) const {
    return std::hash<std::string>()(base::host_is_windows() ? base::to_lower(path) : path);
}

bool MemberRules::AsHostCompares::operator()(const std::string& one, const std::string& other) const {
    return base::host_is_windows() ? base::equals_ignoring_case(one, other) : one == other;
}

void MemberRules::admit_file(const std::string& path, std::uint64_t size) {
    count_member();
    if (path.empty()) {
        throw unsafe_archive("a file has no name");
    }
    if (const auto [other, added] = files_.insert(path); !added) {
        throw unsafe_archive(*other == path ? fmt::format("it has duplicate entries for `{}`", path)
                                            : fmt::format("`{}` and `{}` differ only in letter case", *other, path));
    }
    if (folders_.contains(path)) {
        throw both_file_and_folder(path);
    }
    add_folders(parent_of(path));

    if (const auto limit = size_limit_of(path); limit && size > *limit) {
        throw oversized_member(path, *limit);
    }
    if (size > max_unpacked_bytes - unpacked_size_) {
        throw unsafe_archive(
            fmt::format("it unpacks to more than the limit of {}", base::format_bytes(max_unpacked_bytes)));
    }
    unpacked_size_ += size;
    if (unpacked_size_ > harmless_bytes && unpacked_size_ / max_ratio > archive_size_) {
        throw unsafe_archive(fmt::format("its {} unpack to {} or more, past the limit of {} times its size",
                                         base::format_bytes(archive_size_), base::format_bytes(unpacked_size_),
                                         max_ratio));
    }
}

void MemberRules::admit_folder(std::string_view path) {
    count_member();
    add_folders(path);
}

void MemberRules::count_member() {
    if (++members_ > max_members || folders_.size() > max_members) {
        throw unsafe_archive(fmt::format("it has more than the limit of {} entries", max_members));
    }
}

void MemberRules::add_folders(std::string_view path) {
    for (; !path.empty() && !folders_.contains(path); path = parent_of(path)) {
        const auto file = files_.find(std::string(path));
        if (file != files_.end() && *file == path) {
            throw both_file_and_folder(path);
        }
        folders_.emplace(path);
    }
}

} // namespace rwheel::wheel
