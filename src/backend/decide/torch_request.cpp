#include "backend/decide/torch_request.h"

#include "backend/decide/inputs.h"
#include "backend/vendors/amd.h"
#include "backend/vendors/pytorch.h"
#include "base/lists.h"
#include "base/text/secrets.h"
#include "base/text/url_text.h"
#include "env/verify/check_plan.h"
#include "gpu/hardware.h"
#include "spec/filename.h"

namespace rwheel::backend {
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

std::optional<gpu::VendorIndex> vendor_at(const catalogue::Catalogue& catalogue,
                                          const std::vector<gpu::VendorIndex>& mirrors, const std::string& url) {
    auto folder = mirrors.empty() ? std::nullopt : pytorch::possible_original(catalogue, url);
    for (const gpu::VendorIndex& known : mirrors) {
        if (folder && base::concealed(folder->mirror) == base::concealed(known.mirror)) {
            folder->is_flat = known.is_flat;
            return folder;
        }
    }
    return gpu::recognise_index(catalogue, url);
}

void read_indexes(const catalogue::Catalogue& catalogue, const std::vector<gpu::VendorIndex>& mirrors, Options options,
                  TorchRequest& asked) {
    const auto take_vendor = [&](const std::string& url) {
        auto index = vendor_at(catalogue, mirrors, url);
        if (index) {
            base::add_once(asked.named, *index);
            asked.named_in_files = asked.named_in_files && base::has(options.indexes_from_files, url);
        }
        return index;
    };
    const bool main_is_vendors = !options.no_index && options.index_url && take_vendor(*options.index_url);
    if (main_is_vendors) {
        const auto other = std::ranges::find_if(
            options.configured_indexes, [&](const std::string& url) { return !vendor_at(catalogue, mirrors, url); });
        options.index_url = other != options.configured_indexes.end() ? std::optional(*other) : std::nullopt;
    }
    if (!options.no_index) {
        std::erase_if(options.extra_index_urls, [&](const std::string& url) { return take_vendor(url).has_value(); });
    }
    std::erase_if(options.find_links, [&](const std::string& url) {
        const auto vendor = take_vendor(url);
        return vendor && !amd::is_radeon_folder(*vendor);
    });
    asked.users = options.indexes();
    // The main index is then rwheel's own addition.
    asked.users.optional = main_is_vendors;
    for (index::Location& location : asked.users.locations) {
        if (gpu::is_on_vendor_host(catalogue, location.url())) {
            location = location.with_forbidden_as_absent();
        }
    }
}

void read_line(const spec::UserRequirement& line, PackageRequest& wanted) {
    std::vector<spec::Specifier> clauses = wanted.specifier.clauses();
    clauses.insert(clauses.end(), line.specifier.clauses().begin(), line.specifier.clauses().end());
    wanted.specifier = spec::SpecifierSet(std::move(clauses));
    wanted.by_url = wanted.by_url || line.source;

    const auto release = line.source ? release_at(*line.source) : std::nullopt;
    const auto pin = release ? release->second : line.specifier.pinned_version();
    if (pin || wanted.text.empty()) {
        spec::UserRequirement shown = line;
        shown.marker = {};
        wanted.text = shown.to_string();
    }
    if (pin && (!wanted.pin || wanted.pin->local().empty())) {
        wanted.pin = pin;
    }
}

void read_requirement(const Inputs& inputs, const spec::UserRequirement& line, TorchRequest& asked) {
    const catalogue::Catalogue& catalogue = inputs.catalogue;
    const auto name = name_of(line);
    const bool in_set = name && catalogue.is_exclusive(*name);
    asked.requires_torch_set = asked.requires_torch_set || in_set;
    if (name) {
        asked.packages[*name].required = true;
    }
    if (line.source && !inputs.options.no_index) {
        if (const auto index = gpu::recognise_index(catalogue, line.source->url)) {
            base::add_once(asked.named, *index);
            asked.named_in_files = false;
        }
    }
    for (const spec::PackageName& extra : line.extras) {
        if (const auto target = amd::target_of(extra); in_set && target && gpu::runtime_of_target(catalogue, *target)) {
            base::add_once(asked.device_targets, *target);
        }
    }
}

} // namespace

TorchRequest TorchRequest::read(const Inputs& inputs) {
    const catalogue::Catalogue& catalogue = inputs.catalogue;
    const Goal& goal = inputs.goal;
    TorchRequest asked;
    read_indexes(catalogue, inputs.mirrors, inputs.options, asked);
    for (const Demands* lines : {&goal.requirements, &goal.constraints, &goal.overrides}) {
        for (const Demand& line : *lines) {
            if (!line.marker.evaluate(inputs.environment.target.markers())) {
                continue;
            }
            if (lines == &goal.requirements || line.asker == Asker::Package) {
                read_requirement(inputs, line, asked);
            }
            if (const auto name = name_of(line)) {
                PackageRequest& wanted = asked.packages[*name];
                if (lines == &goal.overrides) {
                    wanted = {.required = wanted.required};
                }
                read_line(line, wanted);
                if (name == env::torch_name() && (line.source || lines == &goal.overrides)) {
                    asked.names_other_file = line.source && !gpu::is_on_vendor_host(catalogue, line.source->url);
                }
            }
        }
    }
    for (const spec::PackageName& member : catalogue.torch_set.built_together) {
        const PackageRequest& wanted = asked.about(member);
        if (!asked.build_pin && wanted.pin && catalogue::Toolkit::of(*wanted.pin)) {
            asked.build_pin = wanted;
        }
    }
    return asked;
}

resolver::Indexes users_indexes(const catalogue::Catalogue& catalogue, const Options& options) {
    TorchRequest asked;
    read_indexes(catalogue, {}, options, asked);
    return asked.users;
}

const PackageRequest& TorchRequest::about(const spec::PackageName& name) const {
    static const PackageRequest none;
    const auto found = packages.find(name);
    return found == packages.end() ? none : found->second;
}

bool TorchRequest::names_unlabelled_file() const {
    const auto& pin = about(env::torch_name()).pin;
    return names_other_file && pin && !catalogue::Toolkit::of(*pin);
}

std::optional<spec::PackageName> name_of(const spec::UserRequirement& requirement) {
    const auto release = requirement.name || !requirement.source ? std::nullopt : release_at(*requirement.source);
    return release ? release->first : requirement.name;
}

} // namespace rwheel::backend
