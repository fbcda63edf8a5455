#include "index/location.h"

#include "base/os/system.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

namespace rwheel::index {
namespace {

base::Result<Url> to_url(std::string_view text) {
    text = base::trim(text);
    if (text.empty()) {
        return base::bad_input("an index or find-links location is empty", "give a URL or the path of a folder");
    }
    if (!base::looks_like_url(text)) {
        // As a path, it would be shown with its password.
        if (const std::string_view start = text.substr(0, text.find_first_of("/\\"));
            base::contains(start.substr(0, start.rfind('@')), ":") && base::contains(start, "@")) {
            return base::bad_input("the URL of an index has a password, but no scheme", "start it with `https://`");
        }
        return Url::parse(base::file_url(text.starts_with("~/") ? base::home_directory() / base::to_path(text.substr(2))
                                                                : base::to_path(text)));
    }
    const auto path = base::file_url_path(text);
    return Url::parse(path ? base::file_url(*path) : std::string(text));
}

} // namespace

base::Result<Location> Location::simple(std::string_view url_or_path) {
    const auto url = to_url(url_or_path);
    return url ? base::Result<Location>(Location(*url, false)) : url.error();
}

base::Result<Location> Location::flat(std::string_view url_or_path) {
    const auto url = to_url(url_or_path);
    return url ? base::Result<Location>(Location(*url, true)) : url.error();
}

Location Location::pypi() {
    return {*Url::parse("https://pypi.org/simple/"), false};
}

Location Location::with_forbidden_as_absent() const {
    auto location = *this;
    location.forbidden_means_absent_ = true;
    return location;
}

} // namespace rwheel::index
