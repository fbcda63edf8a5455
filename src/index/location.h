#pragma once

#include "base/result.h"
#include "index/http/url.h"

#include <string>
#include <string_view>

namespace rwheel::index {

/// A place that lists files.
class Location {
public:
    /// An index with one page a project (PEP 503, 691): an http(s) or file URL, or the path of a folder.
    static base::Result<Location> simple(std::string_view url_or_path);
    /// One page or folder with the files of all projects, as `--find-links` names.
    static base::Result<Location> flat(std::string_view url_or_path);
    static Location pypi();

    /// The same place, known to answer 403 for a project that it lacks, as public indexes on S3 do.
    /// One that names a single file lists it only if the server has it.
    [[nodiscard]] Location with_forbidden_as_absent() const;

    /// A simple index's ends in `/`.
    [[nodiscard]] const std::string& url() const noexcept { return url_.bare(); }
    [[nodiscard]] std::string to_string() const { return url_.to_string(); }
    [[nodiscard]] const Url& address() const noexcept { return url_; }
    [[nodiscard]] bool is_flat() const noexcept { return flat_; }
    [[nodiscard]] bool forbidden_means_absent() const noexcept { return forbidden_means_absent_; }

    bool operator==(const Location& other) const noexcept { return url() == other.url() && flat_ == other.flat_; }

private:
    Location(const Url& url, bool flat) : url_(flat ? url : url.as_folder()), flat_(flat) {}

    Url url_;
    bool flat_;
    bool forbidden_means_absent_ = false;
};

} // namespace rwheel::index
