#include "base/text/characters.h"
#include "fuzz.h"
#include "index/http/url.h"
#include "index/pages/listing.h"
#include "index/pages/page_builder.h"

#include <algorithm>

namespace rwheel {
namespace {

std::optional<index::Page> parse(std::string_view input) try {
    static const index::Mirrors mirrors(
        std::vector{index::Mirror{"https://example.org/", "http://mirror.example/copy/"}});
    const index::Address address = mirrors.address_of("https://example.org/simple/demo/");
    return input.starts_with('{') ? index::parse_json_page(input, address, mirrors)
                                  : index::parse_html_page(input, address, mirrors);
} catch (const base::Error&) {
    return std::nullopt;
}

void check_page(std::string_view input) {
    const auto page = parse(input);
    if (!page) {
        return;
    }
    for (const index::File& file : page->files) {
        require(index::is_http_url(file.url), "a server names no local file");
        require(file.filename.find_first_of("/\\:") == std::string::npos, "a file name is no path");
        require(std::ranges::none_of(file.filename + file.url, base::is_control), "links have no control characters");
    }
    const index::Listing cached(index::pack_page(*page), "");
    require(cached.files() == page->files && cached.status == page->status && cached.notice == page->notice,
            "a page survives the cache");
}

} // namespace
} // namespace rwheel

// The C library has an `index` of its own, so the rest stands in our namespace.
void check_input(std::string_view input) {
    rwheel::check_page(input);
}
