#include "backend/solution.h"

#include "backend/builds.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "index/limits.h"

namespace rwheel::backend {

std::vector<resolver::Bound> known_bounds(const catalogue::Catalogue& catalogue, const env::State& state) {
    std::vector<resolver::Bound> bounds;
    bounds.reserve(state.bounds.size() + catalogue.bounds.size());
    for (const env::LearnedBound& it : state.bounds) {
        bounds.push_back({it.of, spec::SpecifierSet::pin(it.version), it.requirement, it.adds, it.reason});
    }
    for (const catalogue::KnownBound& it : catalogue.bounds) {
        bounds.push_back({it.package, it.versions, it.with, false, it.reason});
    }
    return bounds;
}

std::string TorchBuild::to_string() const {
    return fmt::format("{} {} {}", version,
                       source  ? source->to_string()
                       : index ? index->url
                               : "",
                       base::join(targets, ","));
}

const resolver::ResolvedPackage* Solution::new_torch() const {
    const resolver::ResolvedPackage* package = resolution.find(torch_name());
    return package && package->artifact ? package : nullptr;
}

void Solution::measure(index::Client& client, bool may_ask) {
    std::vector<const resolver::ResolvedPackage*> unknown;
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        if (!package.artifact || !package.artifact->file || sizes.contains(package.name())) {
            continue;
        }
        const index::File& file = *package.artifact->file;
        const index::FileSize& size = sizes[package.name()] =
            client.size_of({file, package.artifact->allowed_hashes}, false);
        // Its libraries outweigh torch, and are compiled.
        const bool is_large = !file.filename.ends_with("-any.whl") ||
                              (torch && torch->index && file.index == location_of(*torch->index).url());
        if (may_ask && is_large && !size.bytes && !size.is_at_hand) {
            unknown.push_back(&package);
        }
    }
    const auto ask = [&](std::size_t i) {
        sizes.at(unknown[i]->name()) =
            client.size_of({*unknown[i]->artifact->file, unknown[i]->artifact->allowed_hashes}, true);
    };
    base::parallel_for(unknown.size(), ask, index::max_requests_per_host);
}

std::string Solution::download_size() const {
    std::uint64_t bytes = 0;
    bool is_whole = true;
    std::size_t copies = 0;
    for (const auto& [name, size] : sizes) {
        const bool is_here = size.is_at_hand || size.has_copy;
        bytes += is_here ? 0 : size.bytes.value_or(0);
        is_whole = is_whole && (is_here || size.bytes);
        copies += size.has_copy ? 1 : 0;
    }
    if (copies > 0) {
        return fmt::format("{}{}, if this machine's copy of {} is unchanged", is_whole ? "" : "at least ",
                           base::format_bytes(bytes), base::counted(copies, "wheel"));
    }
    if (bytes == 0) {
        return is_whole ? "" : "of unknown size";
    }
    return fmt::format("{}{}", is_whole ? "" : "at least ", base::format_bytes(bytes));
}

} // namespace rwheel::backend
