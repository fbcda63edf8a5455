#include "backend/request.h"

#include <algorithm>

namespace rwheel::backend {

bool Request::follows_dependencies() const {
    const auto& lines = wanted.requirements;
    return !no_dependencies && (lines.empty() || !std::ranges::all_of(lines, &spec::UserRequirement::is_locked));
}

std::vector<std::string> Request::index_options() const {
    std::vector<std::string> urls = wanted.find_links;
    urls.insert(urls.end(), wanted.extra_index_urls.begin(), wanted.extra_index_urls.end());
    if (wanted.index_url) {
        urls.push_back(*wanted.index_url);
    }
    return urls;
}

resolver::Indexes Request::indexes() const {
    resolver::Indexes indexes{.strategy = index_strategy};
    for (const std::string& links : wanted.find_links) {
        indexes.locations.push_back(index::Location::flat(links).value());
    }
    if (wanted.no_index) {
        return indexes;
    }
    for (const std::string& url : wanted.extra_index_urls) {
        indexes.locations.push_back(index::Location::simple(url).value());
    }
    indexes.locations.push_back(wanted.index_url ? index::Location::simple(*wanted.index_url).value()
                                                 : index::Location::pypi());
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
