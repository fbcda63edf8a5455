#include "index/options.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/url.h"

#include <algorithm>

namespace rwheel::index {

base::Result<Mirror> Mirror::parse(std::string_view text) {
    const auto parts = base::split_once(base::trim(text), '=');
    if (!parts || !is_http_url(parts->first) || !(is_http_url(parts->second) || base::file_url_path(parts->second))) {
        return base::bad_input(fmt::format("`{}` is not a mirror", base::without_credentials(text)),
                               "write two URLs as FROM=TO, such as https://pypi.org/=https://pypi.example.com/");
    }
    Mirror mirror{base::without_credentials(parts->first), std::string(parts->second)};
    // One side may be written with its closing slash and the other without, and a bare host must not match a longer
    // one.
    const auto is_folder = [](std::string_view url) { return url.ends_with('/') || std::ranges::count(url, '/') == 2; };
    if (is_folder(mirror.from) || is_folder(mirror.to)) {
        mirror.from += mirror.from.ends_with('/') ? "" : "/";
        mirror.to += mirror.to.ends_with('/') ? "" : "/";
    }
    return mirror;
}

} // namespace rwheel::index
