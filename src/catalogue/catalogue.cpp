#include "catalogue/catalogue.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::catalogue {

extern const std::string_view builtin_catalogue_text;

namespace {

template <typename T, typename Test>
const T* first_where(const std::vector<T>& items, Test test) {
    const auto found = std::ranges::find_if(items, test);
    return found == items.end() ? nullptr : &*found;
}

bool allows(const spec::SpecifierSet& wanted, const std::optional<spec::Version>& version) {
    return wanted.empty() || (version && wanted.contains(*version));
}

} // namespace

bool matches(std::string_view pattern, std::string_view name) {
    const auto ends = base::split_once(pattern, '*');
    if (!ends) {
        return pattern == name;
    }
    return name.size() + 1 >= pattern.size() && name.starts_with(ends->first) && name.ends_with(ends->second);
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view name) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, name); });
}

std::string_view system_title(spec::Os system) {
    switch (system) {
    case spec::Os::Linux:
        return "Linux";
    case spec::Os::Windows:
        return "Windows";
    case spec::Os::MacOs:
        return "macOS";
    case spec::Os::Other:
        break;
    }
    return "this system";
}

bool Vendor::reads(const std::string& variable, spec::Os system) const {
    return !variable.empty() && (system == spec::Os::Linux || !base::has(linux_variables, variable));
}

std::vector<std::string> Vendor::masks_on(spec::Os system) const {
    std::vector<std::string> all;
    for (const std::vector<std::string>& names : masks) {
        std::ranges::copy_if(names, std::back_inserter(all), [&](const std::string& it) { return reads(it, system); });
    }
    return all;
}

bool Condition::holds(const Situation& situation) const {
    const auto is_named = [&](const std::string& target) { return matches_any(targets, target); };
    return (runtimes.empty() || base::has(runtimes, situation.runtime)) && allows(toolkit, situation.toolkit) &&
           allows(torch, situation.torch) &&
           (systems.empty() || (situation.system && base::has(systems, *situation.system))) &&
           (indexes.empty() || matches_any(indexes, situation.index)) &&
           (targets.empty() || std::ranges::any_of(situation.targets, is_named));
}

bool any_holds(const std::vector<Condition>& conditions, const Situation& situation) {
    return std::ranges::any_of(conditions, [&](const Condition& it) { return it.holds(situation); });
}

bool covers(const std::vector<PciRange>& ranges, std::uint16_t id) {
    return std::ranges::any_of(ranges, [&](const PciRange& range) { return range.first <= id && id <= range.last; });
}

base::Result<spec::Requirement> Pairing::fill_in(std::string_view pattern, const spec::Version& torch) {
    const auto start = base::split_once(pattern, '{');
    const auto end =
        start && start->second.starts_with("minor") ? base::split_once(start->second.substr(5), '}') : std::nullopt;
    const auto offset = end ? base::parse_unsigned(end->first.empty() ? "0" : end->first.substr(1)) : std::nullopt;
    if (!offset) {
        return spec::Requirement::parse(pattern);
    }
    const std::uint64_t minor = torch.release_at(1);
    const std::uint64_t number = end->first.starts_with('-') ? minor - std::min(minor, *offset) : minor + *offset;
    return fill_in(fmt::format("{}{}{}", start->first, number, end->second), torch);
}

const Catalogue& Catalogue::builtin() {
    static const Catalogue catalogue = parse(builtin_catalogue_text, "the built-in catalogue").value();
    return catalogue;
}

const Vendor* Catalogue::vendor(std::string_view name) const {
    return first_where(vendors, [&](const Vendor& vendor) { return vendor.name == name; });
}

const Vendor* Catalogue::vendor_for(std::optional<Runtime> runtime) const {
    return first_where(vendors, [&](const Vendor& vendor) { return vendor.runtime == runtime; });
}

const Architecture* Catalogue::architecture(std::string_view name) const {
    return first_where(architectures, [&](const Architecture& architecture) { return architecture.name == name; });
}

const Architecture* Catalogue::architecture_by_pci(std::string_view vendor, std::uint16_t device) const {
    return first_where(architectures, [&](const Architecture& architecture) {
        return architecture.vendor == vendor && covers(architecture.pci, device);
    });
}

const VariantGroup* Catalogue::group_of(const spec::PackageName& name) const {
    return first_where(variant_groups, [&](const VariantGroup& group) {
        return std::ranges::find(group.members, name, &Variant::name) != group.members.end();
    });
}

const ImportProbe* Catalogue::probe_for(const spec::PackageName& name) const {
    return first_where(probes, [&](const ImportProbe& probe) { return probe.package == name; });
}

const Extension* Catalogue::extension(const spec::PackageName& name) const {
    return first_where(extensions, [&](const Extension& extension) { return extension.name == name; });
}

const Signature* Catalogue::diagnose(std::string_view error_text) const {
    const auto appears = [&](const std::string& text) { return base::contains(error_text, text); };
    return first_where(signatures,
                       [&](const Signature& signature) { return std::ranges::any_of(signature.texts, appears); });
}

std::vector<spec::PackageName> Catalogue::optional_importers(const spec::PackageName& name) const {
    std::vector<spec::PackageName> importers;
    for (const ImportProbe& probe : probes) {
        if (base::has(probe.imports_when_present, name)) {
            importers.push_back(probe.package);
        }
    }
    return importers;
}

std::vector<const Rule*> Catalogue::rules_for(const spec::PackageName& name, const spec::Version& version,
                                              const Situation& situation) const {
    std::vector<const Rule*> found;
    for (const Rule& rule : rules) {
        if (matches(rule.package, name.to_string()) && rule.versions.contains(version) && rule.when.holds(situation) &&
            (rule.sound_build.empty() || rule.sound_build != version.local())) {
            found.push_back(&rule);
        }
    }
    return found;
}

const Rule* Catalogue::fault_of(const spec::PackageName& name, const spec::Version& version,
                                const Situation& situation) const {
    const std::vector<const Rule*> all = rules_for(name, version, situation);
    const auto found = std::ranges::find_if(
        all, [](const Rule* it) { return it->effect == Effect::Refuse || it->effect == Effect::Avoid; });
    return found != all.end() ? *found : nullptr;
}

std::vector<Partner> Catalogue::partners(const Situation& situation) const {
    std::vector<Partner> found;
    for (const Pairing& pairing : pairings) {
        if (!situation.torch || !pairing.when.holds(situation)) {
            continue;
        }
        for (const auto* patterns : {&pairing.with, &pairing.prefers}) {
            for (const std::string& pattern : *patterns) {
                found.push_back(
                    {*Pairing::fill_in(pattern, *situation.torch), pairing.reason, patterns == &pairing.with});
            }
        }
    }
    return found;
}

bool Catalogue::is_exclusive(const spec::PackageName& name) const {
    return matches_any(torch_set.exclusive, name.to_string());
}

bool Catalogue::is_companion(const spec::PackageName& name) const {
    return matches_any(torch_set.companions, name.to_string());
}

bool Catalogue::is_support(const spec::PackageName& name) const {
    return matches_any(torch_set.support, name.to_string());
}

bool Catalogue::is_built_with_torch(const spec::PackageName& name) const {
    return base::has(torch_set.built_together, name);
}

bool Catalogue::is_paired(const spec::PackageName& name) const {
    return std::ranges::any_of(pairings, [&](const Pairing& pairing) { return base::has(pairing.names, name); });
}

std::optional<std::string> Catalogue::device_wheel_target(const spec::PackageName& name) const {
    for (const std::string& pattern : torch_set.device_wheels) {
        const std::string& text = name.to_string();
        if (matches(pattern, text)) {
            // Wheels that several targets share are named after none of them.
            const auto* found = architecture(text.substr(pattern.find('*'), text.size() + 1 - pattern.size()));
            return found ? std::optional(found->name) : std::nullopt;
        }
    }
    return std::nullopt;
}

Toolkit Catalogue::toolkit_of(const spec::Version& torch, spec::Os system) const {
    if (const auto named = Toolkit::of(torch)) {
        return *named;
    }
    const Situation situation{.torch = torch, .system = system};
    const auto* build = first_where(default_builds, [&](const DefaultBuild& it) { return it.when.holds(situation); });
    return build ? build->toolkit : Toolkit{Runtime::Cpu, "cpu", std::nullopt};
}

GpuUse Catalogue::gpu_use_of(const spec::PackageName& name, const spec::Version& version) const {
    GpuUse all;
    for (const GpuUse& it : gpu_uses) {
        if (matches_any(it.packages, name.to_string()) && it.versions.contains(version)) {
            all.has_fallback = all.has_fallback || it.has_fallback;
            all.finds_libraries = all.finds_libraries || it.finds_libraries;
            all.follows_torch = all.follows_torch || it.follows_torch;
            all.runs_on_cpu = all.runs_on_cpu || it.runs_on_cpu;
            all.for_older_cards = all.for_older_cards.empty() ? it.for_older_cards : all.for_older_cards;
            all.remedy = all.remedy.empty() ? it.remedy : all.remedy;
            base::add_each_once(all.kernels_in, it.kernels_in);
            base::add_each_once(all.loads, it.loads);
            base::add_each_once(all.calls, it.calls);
            base::add_each_once(all.runtimes, it.runtimes);
        }
    }
    return all;
}

const Provider* Catalogue::provider_of(std::string_view module) const {
    const std::string_view top = module.substr(0, module.find('.'));
    return first_where(providers, [&](const Provider& provider) { return provider.module == top; });
}

const Alias* Catalogue::alias_for(std::string_view module, std::string_view name) const {
    return first_where(aliases, [&](const Alias& it) {
        const auto is_it = [&](const std::string& entry) { return entry.starts_with(fmt::format("{}=", name)); };
        return base::has(it.modules, module) &&
               (name.empty() || !it.like.empty() || std::ranges::any_of(it.names, is_it) ||
                (name == "model_urls" && !it.model_urls.empty()));
    });
}

spec::Requirement Alias::requirement() const {
    return {.name = name, .specifier = *spec::SpecifierSet::parse("==1+rwheel")};
}

std::vector<spec::Requirement> RepositoryFacts::suppliers_of(std::string_view module) const {
    std::vector<std::string_view> best;
    for (const std::string& entry : modules) {
        const std::string_view key = std::string_view(entry).substr(0, entry.find(' '));
        if (module.starts_with(key) && (module.size() == key.size() || module[key.size()] == '.') &&
            (best.empty() || key.size() > best.front().size())) {
            best = base::split_words(entry);
        }
    }
    std::vector<spec::Requirement> suppliers;
    for (std::size_t i = best.size() > 1 ? 1 : 0; i < best.size(); ++i) {
        suppliers.push_back(*spec::Requirement::parse(best[i]));
    }
    return suppliers;
}

std::string RepositoryFacts::pypi_name_of(const std::string& conda_name) const {
    for (const std::string& entry : conda_names) {
        if (const auto words = base::split_once(entry, ' '); words && words->first == conda_name) {
            return std::string(words->second);
        }
    }
    return matches_any(conda_only, conda_name) && !base::has(modules, conda_name) ? "" : conda_name;
}

base::Result<Channel> parse_channel(std::string_view text) {
    for (const Channel channel : {Channel::Stable, Channel::Nightly}) {
        if (text == channel_key(channel)) {
            return channel;
        }
    }
    return base::bad_input(fmt::format("`{}` is not a channel", text), "use `stable` or `nightly`");
}

std::string_view channel_key(Channel channel) {
    return channel == Channel::Stable ? "stable" : "nightly";
}

} // namespace rwheel::catalogue
