#include "ops/records/index_pins.h"

#include "backend/solve/policy.h"
#include "backend/vendors/pytorch.h"
#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/secrets.h"
#include "base/text/url_text.h"
#include "ops/records/choice_record.h"
#include "ops/records/known_code.h"
#include "resolver/lookup.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

class IndexPins {
public:
    IndexPins(Context context, const Request& request, const env::Installed& installed, const env::State& state)
        : context_(std::move(context)), installed_(installed), state_(state),
          given_(backend::all_locations(request.options.indexes())), no_index_(request.options.no_index),
          main_(index::Location::simple(request.options.index_url.value_or(index::Location::pypi().url())).value()) {
        std::ranges::copy_if(given_, std::back_inserter(typed_), [&](const index::Location& location) {
            return std::ranges::any_of(request.options.named_indexes, [&](const std::string& url) {
                return *(location.is_flat() ? index::Location::flat(url) : index::Location::simple(url)) == location;
            });
        });
        for (const Demand& line : request.goal.requirements) {
            if (line.name) {
                named_.insert(*line.name);
                const env::Distribution* it = installed.find(*line.name);
                if (it != nullptr && (request.goal.reinstall.contains(it->name()) || line.reinstalls ||
                                      !line.specifier.contains(it->version()))) {
                    unwanted_.insert(it->name());
                }
            }
        }
        for (const auto& [name, location] : request.goal.own_indexes) {
            placed_.insert(name);
        }
        for (const auto& [name, code] : request.goal.known_code) {
            doubted_.emplace(name, code->is_proved_first);
        }
    }

    std::optional<resolver::IndexPin> operator()(const spec::PackageName& name,
                                                 const std::optional<index::Location>& of_dependent) const {
        if (placed_.contains(name)) {
            return std::nullopt;
        }
        if (installed_.find(name) != nullptr || state_.packages.contains(name)) {
            return own_pin(name);
        }
        auto pin = of_dependent ? std::optional(resolver::IndexPin{.home = of_dependent, .adds_home = true})
                                : pin_of_dependent(name);
        if (!pin || is_placed_by_catalogue(context_.catalogue(), name)) {
            return std::nullopt;
        }
        pin->admits_all = true;
        pin->home_is_last = false;
        pin->trusted = named_.contains(name) ? typed_ : std::vector<index::Location>();
        return pin;
    }

    /// Whether the index that is typed with it has another file than rwheel installed for that version, and not this
    /// one.
    [[nodiscard]] bool is_namesake(const spec::PackageName& name) const {
        const env::Distribution* it = installed_.find(name);
        const ChoiceRecord choice = it != nullptr ? choice_of(*it, state_) : ChoiceRecord();
        const auto is_its_index = [&](const index::Location& each) {
            return base::redacted(each.url()) == choice.index;
        };
        if (typed_.empty() || !spec::is_wheel_name(base::url_filename(choice.url)) ||
            it->installer() != env::installer_name || state_.holds.contains(name) ||
            is_placed_by_catalogue(context_.catalogue(), name) || std::ranges::any_of(typed_, is_its_index)) {
            return false;
        }
        const spec::FileHash own{"sha256", state_.provenance_of(name, it->version())->sha256};
        const auto is_rival = [&](const index::File* file) {
            return file->filename == base::url_filename(choice.url) && spec::find_sha256(file->hashes) &&
                   !base::has(file->hashes, own);
        };
        const resolver::Lookup typed = resolver::look_up(name, {{.locations = typed_}}, context_.client());
        return std::ranges::any_of(typed.releases,
                                   [&](const auto& each) { return std::ranges::any_of(each.files(), is_rival); });
    }

private:
    /// That of an installed package which needs `name`, and came from a place that this command does not ask.
    [[nodiscard]] std::optional<resolver::IndexPin> pin_of_dependent(const spec::PackageName& name) const {
        if (!lacked_) {
            lacked_.emplace();
            for (const env::Distribution& it : installed_.distributions) {
                for (const spec::Requirement& need : it.metadata.requirements) {
                    if (installed_.find(need.name) == nullptr) {
                        lacked_->emplace(need.name, it.name());
                    }
                }
            }
        }
        for (auto [each, end] = lacked_->equal_range(name); each != end; ++each) {
            if (auto pin = own_pin(each->second); pin && (pin->adds_home || pin->error)) {
                return pin;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<resolver::IndexPin> own_pin(const spec::PackageName& name) const {
        const env::Distribution* present = installed_.find(name);
        const auto known = state_.packages.find(name);
        const bool is_doubted = present != nullptr && doubted_.contains(name);
        if (is_placed_by_catalogue(context_.catalogue(), name)) {
            return std::nullopt;
        }
        // A wheel's URL has no other versions, so to rule out that file is to ask the indexes. To upgrade it is not.
        if (present != nullptr && !is_doubted && !unwanted_.contains(name) && present->direct_url &&
            present->direct_url->is_wheel()) {
            return resolver::IndexPin{.trusted = named_.contains(name) ? typed_ : std::vector<index::Location>(),
                                      .has_its_code = proof_of_project(context_, *present)};
        }
        if (known == state_.packages.end() && !is_doubted) {
            return std::nullopt;
        }
        const ChoiceRecord choice = known != state_.packages.end() && (present == nullptr || !present->direct_url)
                                        ? ChoiceRecord::from_json(known->second.choice)
                                        : ChoiceRecord();
        const bool is_on_record =
            !choice.url.empty() && (present == nullptr || (present->installer() == env::installer_name &&
                                                           present->version().to_string() == known->second.version));
        const bool has_home = !choice.url.empty() && !is_public(choice.index.empty() ? choice.url : choice.index);
        if (!has_home && (is_on_record || !is_doubted)) {
            return std::nullopt;
        }
        resolver::IndexPin pin;
        if (is_on_record) {
            pin.url = choice.url;
            pin.sha256 = known->second.sha256;
        } else if (present->has_lost_archive() && base::exists(present->folder)) {
            // Once a trial has replaced it, its record is away, and the goal's known code is the proof.
            pin.has_its_code = proof_of_lost_archive(context_, *present);
        } else {
            pin.version = present->version();
            pin.has_its_code = is_doubted && doubted_.at(name) ? proof_of_project(context_, *present) : nullptr;
        }
        if (has_home) {
            find_home(choice, pin);
        }
        // To type another index is to ask for its packages, but not for one that poses as a private dependency.
        if (!(pin.home && base::has(typed_, *pin.home)) && (named_.contains(name) || pin.home == main_)) {
            pin.trusted = typed_;
        }
        if (pin.home && is_on_record) {
            pin.trusted.push_back(*pin.home);
        }
        return pin;
    }

    /// What is there is found again through the user's own indexes, whichever mirrors those are.
    [[nodiscard]] bool is_public(const std::string& url) const {
        return url == index::Location::pypi().url() || url.starts_with("https://files.pythonhosted.org/") ||
               gpu::is_on_vendor_host(context_.catalogue(), url);
    }

    void find_home(const ChoiceRecord& choice, resolver::IndexPin& pin) const {
        // A lock need not say which index a file is from.
        const bool is_flat = choice.index.empty() || choice.index_is_flat;
        const std::string& stored = choice.index.empty() ? choice.url : choice.index;
        pin.home_is_last = backend::pytorch::possible_original(context_.catalogue(), stored).has_value();
        // The command's own has the password.
        const auto given = std::ranges::find_if(given_, [&](const index::Location& it) {
            return it.is_flat() == is_flat && base::redacted(it.url()) == stored;
        });
        if (given != given_.end()) {
            pin.home = *given;
        } else if (!no_index_ || stored.starts_with("file:")) {
            try {
                const std::string url = base::revealed(stored);
                pin.home = (is_flat ? index::Location::flat(url) : index::Location::simple(url)).value();
                pin.adds_home = true;
            } catch (const base::Error& error) {
                pin.error = error;
            }
        }
    }

    Context context_;
    const env::Installed& installed_;
    const env::State& state_;
    std::vector<index::Location> given_;
    bool no_index_;
    index::Location main_;
    std::vector<index::Location> typed_;
    env::Names named_;
    /// Those of them whose installed copy the request rules out.
    env::Names unwanted_;
    env::Names placed_;
    /// Each with whether its proof comes first.
    std::map<spec::PackageName, bool> doubted_;
    /// The names that installed packages need and that are absent, each with such a package.
    mutable std::optional<std::multimap<spec::PackageName, spec::PackageName>> lacked_;
};

} // namespace

bool has_other_file(const spec::UserRequirement& line, const env::Installed& installed, const env::State& state) {
    const std::vector<spec::FileHash>& hashes = line.hashes.empty() && line.source ? line.source->hashes : line.hashes;
    const env::Distribution* it = line.name && spec::find_sha256(hashes) ? installed.find(*line.name) : nullptr;
    const env::Provenance* known = it != nullptr ? state.provenance_of(it->name(), it->version()) : nullptr;
    // Of a source archive, only the wheel that was built has its hash recorded.
    return known != nullptr && !known->sha256.empty() && !base::has(hashes, spec::FileHash{"sha256", known->sha256}) &&
           spec::is_wheel_name(base::url_filename(known->choice["url"].text())) && !state.holds.contains(it->name()) &&
           it->installer() == env::installer_name;
}

bool is_placed_by_catalogue(const catalogue::Catalogue& catalogue, const spec::PackageName& name) {
    return backend::is_steered(catalogue, name) || catalogue.is_support(name) || catalogue.extension(name) != nullptr;
}

Request with_index_pins(const Context& context, Request request, const env::Installed& installed,
                        const env::State& state) {
    const IndexPins pins(context, request, installed, state);
    request.goal.index_pin = pins;
    for (Demand& line : request.goal.requirements) {
        if (line.name && line.is_users() && !line.strength.yields() &&
            (has_other_file(line, installed, state) ||
             (line.origin.file.empty() && !line.source && pins.is_namesake(*line.name)))) {
            request.goal.reinstall.names.insert(*line.name);
        }
        const auto pinned = line.name && !line.source ? line.specifier.pinned_version() : std::nullopt;
        const env::Provenance* known = pinned ? state.provenance_of(*line.name, *pinned) : nullptr;
        if (known != nullptr && line.hashes.empty() && request.options.named_indexes.empty() &&
            !request.options.require_hashes) {
            line.hashes = ChoiceRecord::from_json(known->choice).hashes;
        }
    }
    return request;
}

} // namespace rwheel::ops
