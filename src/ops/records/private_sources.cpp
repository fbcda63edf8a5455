#include "ops/records/private_sources.h"

#include "base/text/text.h"
#include "base/text/url_text.h"
#include "gpu/vendor_index.h"
#include "ops/records/choice_record.h"
#include "ops/records/index_pins.h"

#include <algorithm>

namespace rwheel::ops {

PrivateSources private_sources(const catalogue::Catalogue& catalogue, const env::Installed& installed,
                               const env::State& state, const std::vector<std::string>& known) {
    PrivateSources sources;
    for (const env::Distribution& it : installed.distributions) {
        const std::string home = base::without_credentials(choice_of(it, state).index);
        std::string source;
        if (it.direct_url && it.direct_url->is_wheel()) {
            source = is_placed_by_catalogue(catalogue, it.name()) ? "" : it.direct_url->filename();
        } else if (home.starts_with("file:")) {
            // A folder may be named by a relative path.
            source = base::url_filename(home.substr(0, home.find_last_not_of('/') + 1));
        } else if (home != index::Location::pypi().url() && !gpu::is_on_vendor_host(catalogue, home)) {
            source = home.substr(0, home.find_last_not_of('/') + 1);
        }
        const auto names_it = [&](const std::string& text) { return base::contains(text, source); };
        if (!source.empty() && std::ranges::none_of(known, names_it)) {
            sources.emplace(it.name(), std::move(source));
        }
    }
    return sources;
}

} // namespace rwheel::ops
