#include "resolver/lookup.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/filename.h"

#include <algorithm>
#include <map>

namespace rwheel::resolver {
namespace {

struct RankedPage {
    const index::Listing* page;
    std::size_t rank;
    /// The versions that have it in their local part rank first.
    std::string_view label;
};

constexpr std::size_t last_rank = 1000;

/// Reads one version for each run of files, and no tags, as most releases are never looked at again.
std::vector<ListedRelease> group_by_version(const spec::PackageName& name, const std::vector<RankedPage>& pages) {
    std::map<spec::Version, ListedRelease, std::greater<>> releases;
    for (const auto& [page, rank, label] : pages) {
        for (const index::FileRun& run : page->runs()) {
            if (const auto version = version_in(run.first_filename(), name)) {
                const bool is_preferred = !label.empty() && base::contains(version->local(), label);
                // Pages list the oldest first, which makes the hint right.
                releases
                    .try_emplace(releases.begin(), *version, ListedRelease{*version, {}, is_preferred ? 0 : rank + 1})
                    ->second.runs.push_back(&run);
            }
        }
    }
    std::vector<ListedRelease> sorted;
    sorted.reserve(releases.size());
    for (auto& [version, release] : releases) {
        sorted.push_back(std::move(release));
    }
    return sorted;
}

/// Whether a mirror of torch's index has a build for a toolkit, or a copy of one of the other page's files.
bool is_same_project(const index::Listing& mirror, const index::Listing& other) {
    return std::ranges::any_of(mirror.files(), [&](const index::File& file) {
        const auto hash = spec::find_sha256(file.hashes);
        const auto is_original = [&](const index::File& it) {
            const auto its = spec::find_sha256(it.hashes);
            return hash && its ? hash->hex == its->hex : it.filename == file.filename;
        };
        return base::contains(file.filename, "+") || std::ranges::any_of(other.files(), is_original);
    });
}

/// Asks the indexes of one tier.
class TierSearch {
public:
    TierSearch(const spec::PackageName& name, Indexes tier, const std::optional<IndexPin>& pin, Lookup& lookup)
        : name_(name), tier_(std::move(tier)), pin_(pin), lookup_(lookup) {
        if (pin) {
            follow_pin(*pin);
        }
    }

    /// False while a reply is missing.
    bool run(index::Client& client) {
        // Of equal files the first listed wins, so those that may be local come first.
        std::vector<index::Location> locations;
        std::ranges::copy_if(tier_.locations, std::back_inserter(locations), &index::Location::is_flat);
        std::ranges::copy(tier_.wheelhouses, std::back_inserter(locations));
        const std::size_t additive = locations.size();
        std::ranges::remove_copy_if(tier_.locations, std::back_inserter(locations), &index::Location::is_flat);

        bool complete = true;
        bool is_final = false;
        for (std::size_t i = 0; i < locations.size(); ++i) {
            const bool exclusive = i >= additive && tier_.strategy == IndexStrategy::FirstIndex;
            // A later index is not even asked, so that a private name does not leak to a public one.
            if (is_final) {
                lookup_.skipped.push_back(locations[i]);
            } else if (client.prefetch_page(locations[i], name_)) {
                is_final = read(locations[i], client.page(locations[i], name_), i < additive) && exclusive;
            } else {
                complete = false;
                is_final = exclusive;
            }
        }
        for (const Supplement& supplement : tier_.supplements) {
            if (client.prefetch_page(supplement.location, name_)) {
                read_supplement(supplement, client.page(supplement.location, name_));
            } else {
                complete = false;
            }
        }
        return complete;
    }

    /// Whether this tier has the last word.
    bool finish() {
        lookup_.releases = group_by_version(name_, pages_);
        const bool found = !lookup_.releases.empty() || lookup_.quarantined;
        if (!found && !lookup_.error) {
            lookup_.error = tier_.optional ? supplement_error_ : tolerated_;
        }
        lookup_.reason = tier_.reason.empty() ? usual_reason() : tier_.reason;
        return found || lookup_.error;
    }

private:
    void follow_pin(const IndexPin& pin) {
        std::vector<index::Location> locations = pin.trusted;
        if (pin.home) {
            base::add_once(locations, *pin.home);
        }
        base::add_each_once(locations, tier_.locations);
        if (pin.home_is_last) {
            std::ranges::stable_partition(locations, [&](const index::Location& it) { return it != pin.home; });
        }
        // Only that index can tell whether the name is a private one.
        if (pin.admits_all && pin.error) {
            locations = pin.trusted;
            tier_.supplements.clear();
        }
        std::erase_if(locations, [&](const index::Location& it) { return base::has(tier_.wheelhouses, it); });
        tier_.locations = std::move(locations);
        tolerated_ = pin.error;
        // With pooled indexes, a stranger's higher version would win.
        tier_.strategy = pin.admits_all || (pin.version && pin.home) ? IndexStrategy::FirstIndex : tier_.strategy;
    }

    /// The user's own folders hold no stranger's code.
    bool is_admitted(const index::Location& location, const index::Listing& page, bool local_folder) {
        if (!pin_ || local_folder || page.status != index::PageStatus::Found || pin_->admits(name_, location, page)) {
            return true;
        }
        lookup_.refusals.push_back(pin_->refusal(name_, location));
        return false;
    }

    /// Whether the answer rules out asking further under the first-index strategy.
    bool read(const index::Location& location, const index::Listing& page, bool additive) {
        const bool local_folder = additive && location.url().starts_with("file:");
        if (!is_admitted(location, page, local_folder)) {
            return false;
        }
        if (page.status == index::PageStatus::Unreachable) {
            // It may have been a mirror, whose place another has taken.
            const bool is_old_home = pin_ && pin_->adds_home && !pin_->admits_all && location == *pin_->home;
            if (!tier_.optional && !local_folder && !is_old_home && tier_.strategy == IndexStrategy::FirstIndex) {
                lookup_.error = lookup_.error ? lookup_.error : page.error;
                return true;
            }
            lookup_.warnings.push_back(fmt::format("went on without {}, which cannot be reached", location));
            tolerated_ = local_folder ? tolerated_ : page.error;
            return false;
        }
        lookup_.searched.push_back(location);
        lookup_.quarantined = lookup_.quarantined || page.status == index::PageStatus::Quarantined;
        if (page.status == index::PageStatus::Found) {
            const bool ranked = tier_.strategy == IndexStrategy::UnsafeFirstMatch && !additive;
            pages_.push_back({&page, ranked ? next_rank_++ : 0});
            if (!page.notice.empty()) {
                lookup_.warnings.push_back(fmt::format("{} is marked as {} in {}", name_, page.notice, location));
            }
        }
        return page.status != index::PageStatus::Absent;
    }

    void read_supplement(const Supplement& supplement, const index::Listing& page) {
        if (!is_admitted(supplement.location, page, false)) {
            return;
        }
        if (page.status == index::PageStatus::Unreachable) {
            supplement_error_ = page.error;
            if (!supplement.reason.empty()) {
                base::add_once(lookup_.notes, fmt::format("passed over {}, which has builds of {} but does not answer",
                                                          base::url_server(supplement.location.url()), name_));
            }
            return;
        }
        lookup_.searched.push_back(supplement.location);
        if (page.status == index::PageStatus::Found) {
            if (supplement.may_be_private) {
                std::erase_if(pages_, [&](const RankedPage& it) { return !is_same_project(page, *it.page); });
            }
            pages_.push_back({&page, last_rank, supplement.label});
            if (!supplement.reason.empty()) {
                lookup_.reasons_by_index[supplement.location.url()] = supplement.reason;
            }
        }
    }

    [[nodiscard]] std::string usual_reason() const {
        if (pin_ && pin_->adds_home && pages_.size() == 1 && lookup_.searched.front() == *pin_->home) {
            return pin_->admits_all ? "a package that needs it came from there"
                                    : "the release that was installed came from there";
        }
        if (tier_.locations.size() + tier_.wheelhouses.size() + tier_.supplements.size() == 1) {
            return "it is the only index in use";
        }
        return tier_.strategy == IndexStrategy::FirstIndex && pages_.size() == 1
                   ? "it is the first index that has the name"
                   : "it has the best file of the indexes and links in use";
    }

    const spec::PackageName& name_;
    Indexes tier_;
    const std::optional<IndexPin>& pin_;
    Lookup& lookup_;
    std::vector<RankedPage> pages_;
    std::size_t next_rank_ = 0;
    std::optional<base::Error> tolerated_;
    std::optional<base::Error> supplement_error_;
};

} // namespace

std::optional<spec::Version> version_in(std::string_view filename, const spec::PackageName& name) {
    if (!spec::is_wheel_name(filename)) {
        const auto sdist = spec::SdistFilename::parse(filename, name);
        return sdist ? std::optional(sdist->version) : std::nullopt;
    }
    const std::size_t dash = filename.find('-');
    const std::string_view rest = filename.substr(dash + 1);
    const auto version = spec::Version::parse(rest.substr(0, rest.find('-')));
    return version && name.is(spec::normalize_name(filename.substr(0, dash))) ? std::optional(*version) : std::nullopt;
}

std::vector<const index::File*> ListedRelease::files() const {
    std::vector<const index::File*> all;
    for (const index::FileRun* run : runs) {
        for (const index::File& file : run->files()) {
            all.push_back(&file);
        }
    }
    return all;
}

Lookup look_up(const spec::PackageName& name, const std::vector<Indexes>& tiers, index::Client& client) {
    for (std::uint64_t seen = client.arrivals();; seen = client.wait_for_arrival(seen)) {
        if (auto lookup = try_look_up(name, tiers, client)) {
            return std::move(*lookup);
        }
    }
}

std::optional<Lookup> try_look_up(const spec::PackageName& name, const std::vector<Indexes>& tiers,
                                  index::Client& client, const std::optional<IndexPin>& pin) {
    Lookup lookup;
    for (const Indexes& tier : tiers) {
        TierSearch search(name, tier, pin, lookup);
        if (!search.run(client)) {
            return std::nullopt;
        }
        if (search.finish()) {
            break;
        }
    }
    base::add_each_once(lookup.notes, lookup.refusals);
    return lookup;
}

} // namespace rwheel::resolver
