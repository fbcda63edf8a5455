#include "ops/user_indexes.h"

namespace rwheel::ops {

resolver::Indexes user_indexes(const Request& request) {
    const spec::RequirementsFile& wanted = request.wanted;
    resolver::Indexes indexes{.strategy = request.index_strategy};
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
    for (const std::string& folder : request.wheelhouses) {
        indexes.wheelhouses.push_back(index::Location::simple(folder).value());
    }
    return indexes;
}

std::vector<index::Location> all_locations(resolver::Indexes indexes) {
    indexes.locations.insert(indexes.locations.end(), indexes.wheelhouses.begin(), indexes.wheelhouses.end());
    return std::move(indexes.locations);
}

} // namespace rwheel::ops
