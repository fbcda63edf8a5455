#include "resolver/index_pin.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "resolver/lookup.h"

#include <algorithm>

namespace rwheel::resolver {

bool IndexPin::admits(const spec::PackageName& name, const index::Location& location,
                      const index::Listing& page) const {
    const auto is_installed = [&](const index::File& file) {
        const auto hash = spec::find_sha256(file.hashes);
        return file.url == url || (hash && hash->hex == sha256);
    };
    const auto has_installed = [&](const index::FileRun& run) {
        if (!version) {
            return std::ranges::any_of(run.files(), is_installed);
        }
        const auto listed = version_in(run.first_filename(), name);
        return listed && listed->without_local() == version->without_local();
    };
    return admits_all || base::has(trusted, location) ||
           (has_its_code ? has_its_code(page) : std::ranges::any_of(page.runs(), has_installed));
}

std::string IndexPin::refusal(const spec::PackageName& name, const index::Location& location) const {
    return fmt::format("the {0} at {1} is not taken, as it may be a stranger's: {2}; if you trust it, run `rwheel "
                       "install --reinstall-package {0} {0} {3} {1}`",
                       name, location,
                       version ? fmt::format("it lacks the installed release, {}, or has other code for it", *version)
                       : has_its_code ? "the installed one came from a file, and none there is like it"
                       : home         ? fmt::format("the installed one came from {}", *home)
                                      : "the installed one came from elsewhere",
                       location.is_flat() ? "--find-links" : "--index-url");
}

} // namespace rwheel::resolver
