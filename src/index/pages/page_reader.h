#pragma once

#include "index/location.h"
#include "index/once_map.h"
#include "index/pages/listing.h"
#include "index/parts.h"
#include "spec/name.h"

namespace rwheel::index {

/// Finds what a location has of a project, on a server or on disk.
class PageReader {
public:
    explicit PageReader(ClientParts& parts) : parts_(parts) {}

    /// Throws only when interrupted.
    std::optional<Listing> read(const Location& location, const spec::PackageName& project, Reach reach);

private:
    using FilesByProject = std::map<spec::PackageName, std::vector<File>>;

    /// Packed, as from `read_remote`.
    std::optional<std::string> read_project_page(const Location& location, const spec::PackageName& project,
                                                 Reach reach);
    Page pick_from_flat_page(const Location& location, const spec::PackageName& project);
    FilesByProject read_flat_page(const Location& location);
    std::optional<std::string> read_remote(const std::string& url, const Location& location, Reach reach);
    bool is_published(const std::string& url);
    Page read_local(const std::string& url, const base::Path& path);
    Page read_local_html(const std::string& url, const base::Path& path);
    bool take_credentials(Page& page);

    ClientParts& parts_;
    OnceMap<FilesByProject> flat_pages_;
};

} // namespace rwheel::index
