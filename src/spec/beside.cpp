#include "spec/beside.h"

#include "base/text/format.h"
#include "base/text/url_text.h"

namespace rwheel::spec {

std::string beside(const std::string& location, const std::string& name) {
    if (base::looks_like_url(name)) {
        const auto path = base::file_url_path(name);
        return path ? base::to_text(*path) : name;
    }
    if (base::looks_like_url(location)) {
        const std::string server(base::url_server(location));
        const std::string path = location.substr(server.size(), location.find_first_of("?#") - server.size());
        return name.starts_with('/') ? server + name : fmt::format("{}{}/{}", server, base::parent_of(path), name);
    }
    return base::to_text((base::to_path(location).parent_path() / base::to_path(name)).lexically_normal());
}

} // namespace rwheel::spec
