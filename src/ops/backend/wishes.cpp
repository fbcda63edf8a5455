#include "ops/backend/wishes.h"

#include "base/text/url_text.h"
#include "gpu/ranking.h"
#include "ops/backend/names.h"
#include "ops/user_indexes.h"
#include "spec/filename.h"

namespace rwheel::ops::backend {
namespace {

std::optional<std::pair<spec::PackageName, spec::Version>> release_at(const spec::DirectUrl& source) {
    const std::string filename = base::url_filename(source.url);
    if (const auto wheel = spec::WheelFilename::parse(filename)) {
        return std::pair(wheel->name, wheel->version);
    }
    if (const auto sdist = spec::SdistFilename::parse(filename)) {
        return std::pair(sdist->name, sdist->version);
    }
    return std::nullopt;
}

void read_indexes(const gpu::Catalogue& catalogue, Request request, Wishes& wishes) {
    spec::RequirementsFile& wanted = request.wanted;
    const auto take_vendor = [&](const std::string& url) {
        auto index = gpu::recognise_index(catalogue, url);
        if (index) {
            add_once(wishes.named, *index);
        }
        return index;
    };
    if (!wanted.no_index) {
        if (wanted.index_url && take_vendor(*wanted.index_url)) {
            wanted.index_url.reset();
        }
        std::erase_if(wanted.extra_index_urls, [&](const std::string& url) { return take_vendor(url).has_value(); });
    }
    // A Radeon folder holds no copies of PyPI's packages, but does hold other frameworks' ROCm builds.
    std::erase_if(wanted.find_links, [&](const std::string& url) {
        const auto vendor = take_vendor(url);
        return vendor && !(vendor->entry->flat && vendor->family.empty());
    });
    wishes.users = user_indexes(request);
    for (index::Location& location : wishes.users.locations) {
        if (gpu::is_on_vendor_host(catalogue, location.url())) {
            location = location.with_forbidden_as_absent();
        }
    }
}

void read_line(const spec::UserRequirement& line, Wish& wish) {
    std::vector<spec::Specifier> clauses = wish.specifier.clauses();
    clauses.insert(clauses.end(), line.specifier.clauses().begin(), line.specifier.clauses().end());
    wish.specifier = spec::SpecifierSet(std::move(clauses));
    wish.by_url = wish.by_url || line.source;

    const auto release = line.source ? release_at(*line.source) : std::nullopt;
    const auto pin = release ? release->second : line.specifier.pinned_version();
    if (pin || wish.text.empty()) {
        spec::UserRequirement shown = line;
        shown.marker = {};
        wish.text = shown.to_string();
    }
    if (pin && (!wish.pin || wish.pin->local().empty())) {
        wish.pin = pin;
    }
}

void read_requirement(const gpu::Catalogue& catalogue, const Request& request, const spec::UserRequirement& line,
                      Wishes& wishes) {
    const auto name = name_of(line);
    const bool in_set = name && catalogue.is_exclusive(*name);
    wishes.requires_torch_set = wishes.requires_torch_set || in_set;
    if (name) {
        wishes.packages[*name].required = true;
    }
    if (line.source && !request.wanted.no_index) {
        if (const auto index = gpu::recognise_index(catalogue, line.source->url)) {
            add_once(wishes.named, *index);
        }
    }
    for (const spec::PackageName& extra : line.extras) {
        if (in_set && is_device_extra(extra)) {
            const std::string target = extra.to_string().substr(device_extra_prefix.size());
            if (gpu::runtime_of_target(catalogue, target)) {
                add_once(wishes.device_targets, target);
            }
        }
    }
}

} // namespace

Wishes Wishes::read(const gpu::Catalogue& catalogue, const Request& request, const spec::Target& target) {
    Wishes wishes;
    read_indexes(catalogue, request, wishes);
    for (const auto* lines : {&request.wanted.requirements, &request.wanted.constraints, &request.overrides}) {
        for (const spec::UserRequirement& line : *lines) {
            if (!line.marker.evaluate(target.markers())) {
                continue;
            }
            if (lines == &request.wanted.requirements) {
                read_requirement(catalogue, request, line, wishes);
            }
            if (const auto name = name_of(line)) {
                Wish& wish = wishes.packages[*name];
                if (lines == &request.overrides) {
                    wish = {.required = wish.required};
                }
                read_line(line, wish);
                if (name == torch_name() && (line.source || lines == &request.overrides)) {
                    wishes.names_other_file = line.source && !gpu::is_on_vendor_host(catalogue, line.source->url);
                }
            }
        }
    }
    for (const spec::PackageName& member : catalogue.torch_set.built_together) {
        const Wish& wish = wishes.about(member);
        if (!wishes.build_pin && wish.pin && gpu::Toolkit::of(*wish.pin)) {
            wishes.build_pin = wish;
        }
    }
    return wishes;
}

const Wish& Wishes::about(const spec::PackageName& name) const {
    static const Wish none;
    const auto found = packages.find(name);
    return found == packages.end() ? none : found->second;
}

bool Wishes::names_default_build() const {
    const auto& pin = about(torch_name()).pin;
    return names_other_file && pin && pin->local().empty();
}

std::optional<spec::PackageName> name_of(const spec::UserRequirement& requirement) {
    const auto release = requirement.name || !requirement.source ? std::nullopt : release_at(*requirement.source);
    return release ? release->first : requirement.name;
}

index::Location location_of(const gpu::VendorIndex& index) {
    const auto location = index.entry->flat ? index::Location::flat(index.url) : index::Location::simple(index.url);
    return location->with_forbidden_as_absent();
}

} // namespace rwheel::ops::backend
