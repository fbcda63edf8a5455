#include "index/page.h"

#include "base/text.h"
#include "base/url_text.h"
#include "index/url.h"

namespace rwheel::index {

File File::at(std::string_view url) {
    File file{.filename = base::url_filename(url), .url = std::string(without_fragment(url))};
    file.filename.erase(0, file.filename.find_last_of("/\\") + 1);
    if (const auto parts = base::split_once(url, '#')) {
        for (const auto field : base::split(parts->second, '&')) {
            if (const auto hash = spec::FileHash::parse(field)) {
                file.hashes.push_back(*hash);
            }
        }
    }
    return file;
}

} // namespace rwheel::index
