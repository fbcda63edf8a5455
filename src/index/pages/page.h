#pragma once

#include "spec/file_hash.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

/// A wheel or source archive that can be fetched.
struct File {
    /// Decoded, and never with a path separator. It may be anything else that a page links to, too.
    std::string filename;
    /// Absolute, as it was before any mirror, without fragment. Only `File::at` leaves credentials in it.
    std::string url;
    /// What the index or the URL's fragment claims. The first is the strongest, and the one that is checked.
    std::vector<spec::FileHash> hashes;
    std::optional<std::uint64_t> size;
    /// Seconds since 1970.
    std::optional<std::int64_t> upload_time;
    /// Unparsed, as old releases have malformed ones; empty if there is none.
    std::string requires_python;
    /// Set if the file is yanked, to the reason, which may be empty (PEP 592).
    std::optional<std::string> yanked;
    /// Whether the server has the metadata as a file of its own, and its hash (PEP 658).
    bool has_metadata_file = false;
    std::optional<spec::FileHash> metadata_hash;
    /// `Location::url()` of the place that lists it; empty for a file named directly.
    std::string index;

    /// The file at an http(s) or file URL, which may have credentials and a `#sha256=` fragment.
    static File at(std::string_view url);
    bool operator==(const File&) const = default;
};

enum class PageStatus {
    Found,
    /// The index answered that it has no such project. A flat page without files of the project says so too.
    Absent,
    /// The index has withdrawn the project's files (PEP 792).
    Quarantined,
    /// It is not known what the index has: no answer, no access, a malformed page, or offline and not cached.
    Unreachable,
};

/// An index page as parsed, or the files of a folder.
struct Page {
    PageStatus status = PageStatus::Absent;
    /// In the page's order.
    std::vector<File> files;
    /// The project's status if it is not active, such as "archived" or "quarantined: malware".
    std::string notice;
};

/// Seconds since 1970 of a time in UTC such as `2026-07-08T11:28:53.123456Z` (PEP 700).
std::optional<std::int64_t> parse_timestamp(std::string_view text);

} // namespace rwheel::index
