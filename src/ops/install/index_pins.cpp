#include "ops/install/index_pins.h"

#include "backend/solve/policy.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "ops/install/choice_record.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

class IndexPins {
public:
    IndexPins(Context context, const Request& request, const env::Installed& installed, const env::State& state,
              UnknownIndex unknown)
        : context_(std::move(context)), installed_(installed), state_(state), unknown_(unknown),
          given_(backend::all_locations(request.indexes())), no_index_(request.wanted.no_index),
          main_(index::Location::simple(request.wanted.index_url.value_or(index::Location::pypi().url())).value()) {
        std::ranges::copy_if(given_, std::back_inserter(typed_), [&](const index::Location& location) {
            return std::ranges::any_of(request.named_indexes, [&](const std::string& url) {
                return *(location.is_flat() ? index::Location::flat(url) : index::Location::simple(url)) == location;
            });
        });
        for (const spec::UserRequirement& line : request.wanted.requirements) {
            if (line.name && !typed_.empty()) {
                named_.insert(*line.name);
            }
        }
        for (const auto& [name, location] : request.own_indexes) {
            placed_.insert(name);
        }
    }

    std::optional<resolver::IndexPin> operator()(const spec::PackageName& name) const {
        const env::Distribution* present = installed_.find(name);
        const auto known = state_.packages.find(name);
        if ((known == state_.packages.end() && (present == nullptr || unknown_ == UnknownIndex::Any)) ||
            placed_.contains(name) || is_placed_by_catalogue(context_.catalogue(), name)) {
            return std::nullopt;
        }
        const ChoiceRecord choice = known != state_.packages.end() && (present == nullptr || !present->direct_url)
                                        ? ChoiceRecord::from_json(known->second.choice)
                                        : ChoiceRecord();
        const bool is_on_record =
            !choice.url.empty() && (present == nullptr || (present->installer() == env::installer_name &&
                                                           present->version().to_string() == known->second.version));
        const bool has_home = !choice.url.empty() && !is_public(choice.index.empty() ? choice.url : choice.index);
        if (!has_home && (is_on_record || present == nullptr || unknown_ == UnknownIndex::Any)) {
            return std::nullopt;
        }
        resolver::IndexPin pin;
        if (is_on_record) {
            pin.url = choice.url;
            pin.sha256 = known->second.sha256;
        } else {
            pin.version = present->version();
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

private:
    /// What is there is found again through the user's own indexes, whichever mirrors those are.
    [[nodiscard]] bool is_public(const std::string& url) const {
        return url == index::Location::pypi().url() || url.starts_with("https://files.pythonhosted.org/") ||
               gpu::is_on_vendor_host(context_.catalogue(), url) ||
               backend::pytorch::possible_original(context_.catalogue(), url);
    }

    void find_home(const ChoiceRecord& choice, resolver::IndexPin& pin) const {
        // A lock need not say which index a file is from.
        const bool is_flat = choice.index.empty() || choice.index_is_flat;
        const std::string& stored = choice.index.empty() ? choice.url : choice.index;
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
            } catch (const base::Error& error) {
                pin.error = error;
            }
        }
    }

    Context context_;
    const env::Installed& installed_;
    const env::State& state_;
    UnknownIndex unknown_;
    std::vector<index::Location> given_;
    bool no_index_;
    index::Location main_;
    std::vector<index::Location> typed_;
    env::Names named_;
    env::Names placed_;
};

/// Wheels of one release for two Pythons differ in what is compiled, and a few modules may be generated.
bool shares_code(const env::Distribution& it, const wheel::StoredWheel& wheel) {
    bool has_code = false;
    for (const wheel::RecordEntry& row : it.files()) {
        if (row.path.ends_with(".py") && !row.path.starts_with("..") && row.size > 0 && !row.hash.empty()) {
            const wheel::StoredFile* file = wheel.find(row.path);
            if (file != nullptr && file->hash.view() == row.hash) {
                return true;
            }
            has_code = true;
        }
    }
    return !has_code;
}

} // namespace

bool is_placed_by_catalogue(const gpu::Catalogue& catalogue, const spec::PackageName& name) {
    return backend::is_steered(catalogue, name) || catalogue.is_support(name) || catalogue.extension(name) != nullptr;
}

void require_same_project(const env::Distribution& installed, const wheel::StoredWheel& wheel,
                          const resolver::Artifact& artifact) {
    if (!shares_code(installed, wheel)) {
        base::Error error = base::not_found(
            fmt::format("{} has none of the code of the installed {}, so it may be a stranger's",
                        base::redacted(artifact.url()), installed),
            fmt::format("name the place that {0} came from with --extra-index-url or --find-links, or first run "
                        "`rwheel uninstall {0}`",
                        installed.name()));
        error.culprits = {installed.name().to_string()};
        throw error;
    }
}

Request with_index_pins(const Context& context, Request request, const env::Installed& installed,
                        const env::State& state, UnknownIndex unknown) {
    request.index_pin = IndexPins(context, request, installed, state, unknown);
    for (spec::UserRequirement& line : request.wanted.requirements) {
        const auto pinned = line.name && !line.source ? line.specifier.pinned_version() : std::nullopt;
        const env::Provenance* known = pinned ? state.provenance_of(*line.name, *pinned) : nullptr;
        if (known != nullptr && line.hashes.empty() && request.named_indexes.empty() &&
            !request.wanted.require_hashes) {
            line.hashes = ChoiceRecord::from_json(known->choice).hashes;
        }
    }
    return request;
}

} // namespace rwheel::ops
