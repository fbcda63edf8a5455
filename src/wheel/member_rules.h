#pragma once

#include "base/error.h"

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>

/// What wheels and source archives alike must obey before any of them is written.
namespace rwheel::wheel {

/// The error for an archive that could do harm. `reason` reads "`../x` leads out of the archive's folder".
base::Error unsafe_archive(std::string_view reason);
base::Error damaged_archive(std::string_view reason);
base::Error oversized_member(std::string_view path, std::uint64_t limit);

/// `name` without empty and `.` segments. Refuses one that some system would read as outside the folder.
std::string safe_member_path(std::string_view name);

/// The members of one archive, admitted one by one against each other and the limits.
class MemberRules {
public:
    explicit MemberRules(std::uint64_t archive_size) : archive_size_(archive_size) {}

    /// `path` is what `safe_member_path` returned. A link counts as a file, so nothing can be written through one.
    void admit_file(const std::string& path, std::uint64_t size);
    void admit_folder(std::string_view path);

    /// Of all admitted so far, with parents before their children.
    [[nodiscard]] const std::set<std::string, std::less<>>& folders() const noexcept { return folders_; }
    [[nodiscard]] std::uint64_t unpacked_size() const noexcept { return unpacked_size_; }

private:
    /// Linux keeps names apart that differ only in letter case. On a file system there that does not, the second of
    /// them cannot be created, so neither takes the other's place.
    struct AsHostCompares {
        std::size_t operator()(const std::string& path) const;
        bool operator()(const std::string& one, const std::string& other) const;
    };

    void count_member();
    void add_folders(std::string_view path);

    std::uint64_t archive_size_;
    std::uint64_t unpacked_size_ = 0;
    std::uint64_t members_ = 0;
    std::unordered_set<std::string, AsHostCompares, AsHostCompares> files_;
    std::set<std::string, std::less<>> folders_;
};

} // namespace rwheel::wheel
