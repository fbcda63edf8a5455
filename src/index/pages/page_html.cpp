#include "index/pages/html.h"
#include "index/pages/page.h"
#include "index/pages/page_builder.h"

#include <map>

namespace rwheel::index {
namespace {

void read_anchor(const HtmlTag& tag, File& file) {
    file.requires_python = tag.attribute("data-requires-python").value_or("");
    file.yanked = tag.attribute("data-yanked");
    file.upload_time = parse_timestamp(tag.attribute("data-upload-time").value_or(""));
    auto metadata = tag.attribute("data-core-metadata");
    if (!metadata) {
        metadata = tag.attribute("data-dist-info-metadata");
    }
    if (metadata && metadata != "false") {
        file.has_metadata_file = true;
        if (const auto hash = spec::FileHash::parse(*metadata)) {
            file.metadata_hash = *hash;
        }
    }
}

} // namespace

Page parse_html_page(std::string_view html, const Address& address, const Mirrors& mirrors) {
    PageBuilder page(address, mirrors);
    std::map<std::string, std::string> meta;
    std::optional<std::string> base_link;
    for_each_tag(html, [&](const HtmlTag& tag) {
        if (tag.is("a")) {
            if (auto* file = page.add_file(tag.attribute("href").value_or(""))) {
                read_anchor(tag, *file);
            }
        } else if (tag.is("base") && !base_link) {
            base_link = tag.attribute("href");
            page.set_base(base_link.value_or(""));
        } else if (tag.is("meta")) {
            meta[tag.attribute("name").value_or("")] = tag.attribute("content").value_or("");
        }
    });
    PageBuilder::check_api_version(meta["pypi:repository-version"]);
    page.set_status(meta["pypi:project-status"], meta["pypi:project-status-reason"]);
    return std::move(page).finish();
}

} // namespace rwheel::index
