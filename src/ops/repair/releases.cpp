#include "ops/repair/releases.h"

#include "backend/decide/torch_request.h"
#include "base/lists.h"
#include "ops/records/index_pins.h"
#include "resolver/file_choice.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using FilesByVersion = std::map<spec::Version, std::vector<index::File>>;

bool is_wheel(const index::File& file) {
    return spec::is_wheel_name(file.filename);
}

/// An old compiled release seldom builds, unless it is as small as MarkupSafe, and may take an hour to fail.
constexpr std::uint64_t largest_compiled_source = 200'000;

std::vector<DatedRelease> releases_in(const FilesByVersion& listed, const resolver::FileRules& rules,
                                      const spec::Target& target) {
    const auto is_compiled = [](const index::File& file) {
        return is_wheel(file) && !file.filename.ends_with("-any.whl");
    };
    const bool is_pure = !listed.empty() && std::ranges::none_of(listed.rbegin()->second, is_compiled);
    std::vector<DatedRelease> releases;
    for (const auto& [version, files] : listed) {
        DatedRelease& release = releases.emplace_back(DatedRelease{version});
        resolver::Offer offer{version};
        for (const index::File& file : files) {
            offer.files.push_back(&file);
            if (file.upload_time) {
                release.uploaded = std::min(*file.upload_time, release.uploaded.value_or(INT64_MAX));
            }
        }
        const auto choice = resolver::choose_file(offer, rules, target);
        const auto* file = std::get_if<const index::File*>(&choice);
        if (file != nullptr && !version.is_prerelease()) {
            release.may_need_compiler = !is_wheel(**file) && (!is_pure || std::ranges::any_of(files, is_compiled));
            release.is_usable =
                !release.may_need_compiler || (*file)->size.value_or(UINT64_MAX) <= largest_compiled_source;
        }
    }
    return releases;
}

} // namespace

ReleaseLists::ReleaseLists(const Installation& installation)
    : installation_(installation),
      users_(backend::users_indexes(installation.place.context.catalogue(), installation.request.options)),
      index_pin_(with_index_pins(installation.place.context, installation.request, installation.place.installed,
                                 installation.place.state)
                     .goal.index_pin) {}

std::vector<index::Location> ReleaseLists::places_of(const spec::PackageName& name, const Solution& solution) const {
    std::vector<index::Location> places = backend::all_locations(users_);
    const resolver::ResolvedPackage* package = solution.resolution.find(name);
    const auto pin = index_pin_(name, std::nullopt);
    if (const auto own = package != nullptr && package->index ? package->index : pin ? pin->home : std::nullopt) {
        std::erase(places, *own);
        places.insert(places.begin(), *own);
    }
    return places;
}

void ReleaseLists::prefetch(const spec::PackageName& name, const Solution& solution) const {
    if (const auto places = places_of(name, solution); !places.empty()) {
        installation_.place.context.client().prefetch_page(places.front(), name);
    }
}

const std::vector<DatedRelease>& ReleaseLists::of(const spec::PackageName& name, const Solution& solution) {
    if (const auto found = known_.find(name); found != known_.end()) {
        return found->second;
    }
    FilesByVersion listed;
    bool is_claimed = false;
    const auto pin = index_pin_(name, std::nullopt);
    for (const index::Location& place : places_of(name, solution)) {
        // A private name must not reach the indexes behind the one that has it.
        const bool can_claim = !place.is_flat() && std::ranges::count(users_.wheelhouses, place) == 0;
        if (is_claimed && can_claim && users_.strategy == resolver::IndexStrategy::FirstIndex) {
            continue;
        }
        const index::Listing& page = installation_.place.context.client().page(place, name);
        if (page.error) {
            throw base::Error(*page.error);
        }
        for (const index::File& file : page.files()) {
            if (const auto version = resolver::version_in(file.filename, name)) {
                listed[version->without_local()].push_back(file);
                is_claimed =
                    is_claimed || (can_claim && (base::has(users_.locations, place) || (pin && pin->home == place)));
            }
        }
    }
    return known_[name] = releases_in(listed, installation_.request.options.file_rules(name), installation_.target);
}

std::optional<std::int64_t> ReleaseLists::date_of(const spec::PackageName& name, const spec::Version& version,
                                                  const Solution& solution) {
    const std::vector<DatedRelease>& releases = of(name, solution);
    const auto found = std::ranges::find(releases, version.without_local(), &DatedRelease::version);
    return found == releases.end() ? std::nullopt : found->uploaded;
}

std::optional<std::size_t> current_at(const std::vector<DatedRelease>& releases, std::int64_t date) {
    constexpr std::int64_t week = std::int64_t{7} * 24 * 60 * 60;
    std::optional<std::size_t> found;
    for (std::size_t place = 0; place < releases.size(); ++place) {
        if (const auto uploaded = releases[place].uploaded; uploaded && (!found || *uploaded <= date + week)) {
            found = place;
        }
    }
    return found;
}

} // namespace rwheel::ops
