#include "index/pages/page_reader.h"

#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/pages/page_builder.h"
#include "index/pages/sign_in.h"
#include "spec/filename.h"

namespace rwheel::index {
namespace {

constexpr std::string_view accept_header =
    "Accept: application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

/// Static hosts label pages as they like, so all that is not JSON is read as HTML.
bool is_json(const Response& response) {
    return base::contains(base::to_lower(response.header("content-type")), "json");
}

Page parse_page(const Response& response, const Mirrors& mirrors) {
    try {
        return is_json(response) ? parse_json_page(response.body, response.address, mirrors)
                                 : parse_html_page(response.body, response.address, mirrors);
    } catch (const base::Error& error) {
        throw error.within(fmt::format("cannot read {}", response.address.url));
    }
}

void require_true_page(const std::string& url, const Location& location, const Response& response) {
    const PageKind kind = location.is_flat() && !location.forbidden_means_absent() ? PageKind::Links : PageKind::Index;
    const std::string name = base::url_filename(std::string_view(url).substr(0, url.find_last_not_of('/') + 1));
    if (!is_json(response) && is_sign_in_page(response.body, base::to_lower(name), kind)) {
        throw sign_in_error(url, "a list of files");
    }
}

/// Keeps an index's token out of the cache. `Listing` fills it in again, and must find no variable of the server's.
void conceal_links(Page& page) {
    for (File& file : page.files) {
        file.url = base::concealed(base::replace_all(file.url, "${", "%24{"));
    }
}

} // namespace

std::optional<Listing> PageReader::read(const Location& location, const spec::PackageName& project, Reach reach) {
    if (location.is_flat() && reach == Reach::Cache) {
        return std::nullopt;
    }
    try {
        parts_.http.credentials().remember(location.address());
        auto packed = location.is_flat() ? pack_page(pick_from_flat_page(location, project))
                                         : read_project_page(location, project, reach);
        return packed ? std::optional(Listing(std::move(*packed), location.url())) : std::nullopt;
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::Interrupted) {
            throw;
        }
        return Listing(error);
    }
}

Page PageReader::pick_from_flat_page(const Location& location, const spec::PackageName& project) {
    const auto& projects = flat_pages_.get(location.url(), [&] { return read_flat_page(location); });
    const auto found = projects.find(project);
    return found != projects.end() ? Page{.status = PageStatus::Found, .files = found->second} : Page();
}

std::optional<std::string> PageReader::read_project_page(const Location& location, const spec::PackageName& project,
                                                         Reach reach) {
    const auto url = fmt::format("{}{}/", location.url(), project);
    const auto folder = parts_.http.local_path(url);
    if (!folder) {
        return read_remote(url, location, reach);
    }
    if (const auto page = *folder / "index.html"; base::is_file(page)) {
        return pack_page(read_local_html(url, page));
    }
    if (const auto root = parts_.http.local_path(location.url()); root && !base::is_directory(*root)) {
        throw base::bad_input(fmt::format("the index `{}` is not a folder", base::to_text(*root)), "check its path");
    }
    return pack_page(read_local(url, *folder));
}

PageReader::FilesByProject PageReader::read_flat_page(const Location& location) {
    const auto& url = location.url();
    Page page{.status = PageStatus::Found};
    if (spec::is_distribution_name(base::url_filename(url)) && location.forbidden_means_absent()) {
        page.files = is_published(url) ? std::vector{File::at(url)} : std::vector<File>();
    } else if (spec::is_distribution_name(base::url_filename(url))) {
        page.files.push_back(File::at(url));
    } else if (const auto path = parts_.http.local_path(url)) {
        page = read_local(url, *path);
    } else {
        const Listing listing(*read_remote(url, location, Reach::Network), url);
        page = {listing.status, listing.files()};
    }
    if (page.status == PageStatus::Absent && !location.forbidden_means_absent()) {
        parts_.reporter.warning(fmt::format("the find-links location {} does not exist, and is ignored", url));
    }
    FilesByProject projects;
    for (auto& file : page.files) {
        if (const auto project = spec::project_of_file(file.filename)) {
            projects[*project].push_back(std::move(file));
        }
    }
    return projects;
}

bool PageReader::is_published(const std::string& url) {
    if (const auto path = parts_.http.local_path(url)) {
        return base::is_file(*path);
    }
    const auto digest = [&](const Response& response) -> Digested {
        if (!response.succeeded() && response.status != 403 && response.status != 404) {
            throw status_error(url, response.status);
        }
        return {response.succeeded() ? "yes" : "no"};
    };
    HttpRequest request{.url = url,
                        .headers = {range_header(0, 1)},
                        .on_head = [](const Response& head) { return head.range().has_value(); },
                        .stop = parts_.stop.get_token()};
    return parts_.responses.get({.request = std::move(request), .variant = "presence", .digest = digest},
                                Reach::Network) == "yes";
}

std::optional<std::string> PageReader::read_remote(const std::string& url, const Location& location, Reach reach) {
    const std::string concealed = base::concealed(location.url());
    const bool has_token = concealed != location.url();
    const auto digest = [&](const Response& response) -> Digested {
        if (response.status == 404 || response.status == 410 ||
            (response.status == 403 && location.forbidden_means_absent())) {
            return {pack_page({.status = PageStatus::Absent})};
        }
        if (!response.succeeded()) {
            throw status_error(url, response.status);
        }
        auto page = parse_page(response, parts_.http.mirrors());
        if (page.files.empty()) {
            require_true_page(url, location, response);
        }
        const bool had_credentials = take_credentials(page);
        if (has_token) {
            conceal_links(page);
        }
        return {pack_page(page), !had_credentials};
    };
    HttpRequest request{.url = url, .headers = {std::string(accept_header)}, .stop = parts_.stop.get_token()};
    return parts_.responses.get({.request = std::move(request),
                                 .variant = std::string(page_packing) + (has_token ? concealed : ""),
                                 .digest = digest},
                                reach);
}

/// A folder lists its files and those of any pages in it, as it does for pip.
Page PageReader::read_local(const std::string& url, const base::Path& path) {
    if (!base::is_directory(path)) {
        return base::is_file(path) ? read_local_html(url, path) : Page{.status = PageStatus::Absent};
    }
    const auto folder_url = url.ends_with('/') ? url : url + '/';
    Page page{.status = PageStatus::Found};
    for (const auto& entry : base::list_directory(path)) {
        if (entry.name.ends_with(".html")) {
            std::ranges::move(read_local_html(folder_url, path / base::to_path(entry.name)).files,
                              std::back_inserter(page.files));
        } else if (spec::is_distribution_name(entry.name)) {
            page.files.push_back({.filename = entry.name, .url = folder_url + base::percent_encode(entry.name)});
        }
    }
    return page;
}

Page PageReader::read_local_html(const std::string& url, const base::Path& path) {
    const auto& mirrors = parts_.http.mirrors();
    auto page = parse_html_page(base::read_text_file(path), mirrors.address_of(url), mirrors);
    take_credentials(page);
    return page;
}

/// Some private indexes put credentials in their links. They move to where they are never shown or stored.
bool PageReader::take_credentials(Page& page) {
    bool found = false;
    for (auto& file : page.files) {
        if (base::contains(file.url, "@")) {
            parts_.http.credentials().remember(file.url);
            const auto full = std::exchange(file.url, base::without_credentials(file.url));
            found = found || full != file.url;
        }
    }
    return found;
}

} // namespace rwheel::index
