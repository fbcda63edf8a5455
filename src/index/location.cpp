#include "index/location.h"

#include "base/os/system.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/url.h"

namespace rwheel::index {
namespace {

base::Result<std::string> to_url(std::string_view text) {
    text = base::trim(text);
    if (text.empty()) {
        return base::bad_input("an index or find-links location is empty", "give a URL or the path of a folder");
    }
    if (!base::looks_like_url(text)) {
        return base::file_url(text.starts_with("~/") ? base::home_directory() / base::to_path(text.substr(2))
                                                     : base::to_path(text));
    }
    if (const auto path = base::file_url_path(text)) {
        return base::file_url(*path);
    }
    try {
        Server::of(text);
    } catch (const base::Error& error) {
        return error;
    }
    return std::string(without_fragment(text));
}

} // namespace

Location::Location(std::string full_url, bool flat) : full_url_(std::move(full_url)), flat_(flat) {
    if (!flat && !full_url_.ends_with('/')) {
        full_url_ += '/';
    }
    url_ = base::without_credentials(full_url_);
}

base::Result<Location> Location::simple(std::string_view url_or_path) {
    const auto url = to_url(url_or_path);
    return url ? base::Result<Location>(Location(*url, false)) : url.error();
}

base::Result<Location> Location::flat(std::string_view url_or_path) {
    const auto url = to_url(url_or_path);
    return url ? base::Result<Location>(Location(*url, true)) : url.error();
}

Location Location::pypi() {
    return {"https://pypi.org/simple/", false};
}

Location Location::with_forbidden_as_absent() const {
    auto location = *this;
    location.forbidden_means_absent_ = true;
    return location;
}

} // namespace rwheel::index
