#include "index/page.h"

#include "base/text.h"
#include "base/url_text.h"
#include "index/url.h"
#include "spec/filename.h"

namespace rwheel::index {

File File::at(std::string_view url) {
    File file{.filename = spec::last_component(base::url_filename(url)), .url = std::string(without_fragment(url))};
    if (const auto parts = base::split_once(url, '#')) {
        for (const auto field : base::split(parts->second, '&')) {
            if (const auto hash = spec::FileHash::parse(field)) {
                file.hashes.push_back(*hash);
            }
        }
    }
    spec::sort_strongest_first(file.hashes);
    return file;
}

} // namespace rwheel::index
