#include "backend/options.h"

namespace rwheel::backend {

std::vector<std::string> Options::index_options() const {
    std::vector<std::string> urls = find_links;
    urls.insert(urls.end(), extra_index_urls.begin(), extra_index_urls.end());
    if (index_url) {
        urls.push_back(*index_url);
    }
    return urls;
}

resolver::Indexes Options::indexes() const {
    resolver::Indexes indexes{.strategy = index_strategy};
    for (const std::string& links : find_links) {
        indexes.locations.push_back(index::Location::flat(links).value());
    }
    if (no_index) {
        return indexes;
    }
    for (const std::string& url : extra_index_urls) {
        indexes.locations.push_back(index::Location::simple(url).value());
    }
    indexes.locations.push_back(index_url ? index::Location::simple(*index_url).value() : index::Location::pypi());
    for (const std::string& folder : wheelhouses) {
        indexes.wheelhouses.push_back(index::Location::simple(folder).value());
    }
    return indexes;
}

std::vector<index::Location> all_locations(resolver::Indexes indexes) {
    indexes.locations.insert(indexes.locations.end(), indexes.wheelhouses.begin(), indexes.wheelhouses.end());
    return std::move(indexes.locations);
}

} // namespace rwheel::backend
