#pragma once

#include "base/error.h"
#include "index/pages/page.h"

#include <deque>
#include <memory>
#include <mutex>

/// A parsed page as the cache holds it (see wheel/packed.h): status, notice and the number of runs; for each run its
/// first file name, and then its files as one packed text. A file is its members in order, apart from `index`; an
/// optional member is a flag, then its value if set.
namespace rwheel::index {

/// Names this layout in cache keys.
inline constexpr std::string_view page_packing = "page-v2";

std::string pack_page(const Page& page);

/// Neighbours on a page that are of one release. They stay packed until asked for, as most releases never are.
class FileRun {
public:
    FileRun(std::string_view first_filename, std::string_view packed, std::string_view index)
        : first_filename_(first_filename), packed_(packed), index_(index) {}

    [[nodiscard]] std::string_view first_filename() const noexcept { return first_filename_; }
    [[nodiscard]] const std::vector<File>& files() const;

private:
    std::string_view first_filename_;
    std::string_view packed_;
    std::string_view index_;
    mutable std::once_flag unpacking_;
    mutable std::vector<File> files_;
};

/// What one location has of one project.
class Listing {
public:
    /// `packed` came from `pack_page`, and `index` is for `File::index`.
    Listing(std::string packed, std::string index);
    explicit Listing(base::Error unreachable) : status(PageStatus::Unreachable), error(std::move(unreachable)) {}

    /// Both in the page's order.
    [[nodiscard]] const std::deque<FileRun>& runs() const noexcept { return content_->runs; }
    [[nodiscard]] std::vector<File> files() const;

    PageStatus status;
    /// See `Page`.
    std::string notice;
    /// Why it is unreachable, ready to throw.
    std::optional<base::Error> error;

private:
    struct Content {
        std::string packed;
        std::string index;
        std::deque<FileRun> runs;
    };

    /// It stays in place, as the runs point into it.
    std::unique_ptr<Content> content_ = std::make_unique<Content>();
};

} // namespace rwheel::index
