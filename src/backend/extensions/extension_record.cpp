#include "backend/extensions/extension_record.h"

#include "base/fs/files.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "resolver/lookup.h"

namespace rwheel::backend {
namespace {

std::optional<index::Location> location_from(const base::Json& json) {
    const std::string& url = json["index"].text();
    const auto location = json["index_is_flat"].boolean() ? index::Location::flat(url) : index::Location::simple(url);
    return !url.empty() && location ? std::optional(*location) : std::nullopt;
}

bool is_pure_python(const env::Distribution& distribution) {
    return base::contains(base::read_file_if_present(distribution.folder / "WHEEL").value_or(""), "-none-any");
}

} // namespace

std::optional<ExtensionRecord> ExtensionRecord::of(const env::Distribution& distribution, const env::State& state,
                                                   const catalogue::Catalogue& catalogue,
                                                   const catalogue::Situation& torch) {
    const spec::PackageName& name = distribution.name();
    const env::Provenance* known = state.provenance_of(name, distribution.version());
    if (known != nullptr && !known->extension.is_null() && distribution.installer() == env::installer_name) {
        const auto version = spec::Version::parse(known->extension["version"].text());
        return ExtensionRecord{gpu::Fit::from_json(known->extension["fit"]),
                               version ? *version : distribution.version(), location_from(known->extension)};
    }
    const auto in_file = distribution.direct_url && distribution.direct_url->is_wheel()
                             ? resolver::version_in(base::url_filename(distribution.direct_url->url), name)
                             : std::nullopt;
    const spec::Version& version = in_file && !in_file->local().empty() ? *in_file : distribution.version();
    if (const auto fit = fit_in_label(catalogue, name, version)) {
        return ExtensionRecord{*fit, version};
    }
    if (torch.torch && is_torch_extension(catalogue, name) && !distribution.satisfied_by &&
        !is_pure_python(distribution)) {
        return ExtensionRecord{implied_fit(*catalogue.extension(name), torch), version, std::nullopt, true};
    }
    return std::nullopt;
}

base::Json ExtensionRecord::to_json() const {
    return base::Json::Object{{"fit", fit.to_json()},
                              {"version", version.to_string()},
                              {"index", index ? index->url() : ""},
                              {"index_is_flat", index && index->is_flat()}};
}

std::optional<gpu::Fit> fit_in_label(const catalogue::Catalogue& catalogue, const spec::PackageName& name,
                                     const spec::Version& version) {
    if (version.local().empty() || catalogue.is_exclusive(name)) {
        return std::nullopt;
    }
    const gpu::Fit fit = gpu::Fit::parse(version.local());
    const bool counts = fit.torch || !fit.targets.empty() || (fit.runtime && catalogue.extension(name) != nullptr);
    return counts ? std::optional(fit) : std::nullopt;
}

gpu::Fit::Grade grade_of(const catalogue::Catalogue& catalogue, const spec::PackageName& name, const gpu::Fit& fit,
                         const catalogue::Situation& situation) {
    const catalogue::Extension* known = catalogue.extension(name);
    return fit.grade(situation, known != nullptr ? known->stable_from : std::nullopt);
}

bool is_torch_extension(const catalogue::Catalogue& catalogue, const spec::PackageName& name) {
    const catalogue::Extension* known = catalogue.extension(name);
    return known != nullptr && known->tie >= catalogue::Extension::Tie::Toolkit;
}

gpu::Fit implied_fit(const catalogue::Extension& extension, catalogue::Situation situation) {
    situation.torch = extension.tie == catalogue::Extension::Tie::Torch ? situation.torch : std::nullopt;
    return gpu::Fit::of(situation);
}

} // namespace rwheel::backend
