#include "catalogue/catalogue.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "catalogue/table_reader.h"

#include <algorithm>
#include <map>

namespace rwheel::catalogue {
namespace {

constexpr int format_version = 1;
using Texts = std::vector<std::string>;

template <typename T>
base::Result<T> one_of(std::string_view text, const std::map<std::string_view, T>& choices) {
    if (const auto found = choices.find(text); found != choices.end()) {
        return found->second;
    }
    return base::bad_input(fmt::format("`{}` is not known", text));
}

base::Result<Runtime> to_runtime(std::string_view text) {
    const auto runtime = parse_runtime(text);
    return runtime ? base::Result(*runtime) : base::bad_input(fmt::format("`{}` is not a runtime", text));
}

base::Result<Toolkit> to_toolkit(std::string_view text) {
    const auto toolkit = Toolkit::parse(text);
    return toolkit ? base::Result(*toolkit) : base::bad_input(fmt::format("`{}` is not a toolkit", text));
}

base::Result<spec::Os> to_system(std::string_view text) {
    using enum spec::Os;
    return one_of<spec::Os>(text, {{"linux", Linux}, {"windows", Windows}, {"macos", MacOs}});
}

base::Result<Effect> to_effect(std::string_view text) {
    using enum Effect;
    return one_of<Effect>(text, {{"refuse", Refuse}, {"avoid", Avoid}, {"advise", Advise}, {"move-torch", MoveTorch}});
}

base::Result<FailureClass> to_failure_class(std::string_view text) {
    using enum FailureClass;
    return one_of<FailureClass>(
        text, {{"abi", Abi}, {"system-library", SystemLibrary}, {"gpu-kernel", GpuKernel}, {"gpu-absent", GpuAbsent}});
}

base::Result<PciRange> to_pci_range(std::string_view text) {
    const auto ends = base::split_once(text, '-').value_or(std::pair(text, text));
    const auto first = base::parse_unsigned(ends.first, 16);
    const auto last = base::parse_unsigned(ends.second, 16);
    if (!first || !last || *first > *last || *last > 0xffff) {
        return base::bad_input(fmt::format("`{}` is not a PCI id such as 744c, or a range such as 7448-744c", text));
    }
    return PciRange{static_cast<std::uint16_t>(*first), static_cast<std::uint16_t>(*last)};
}

base::Result<std::string> to_url(std::string_view text) {
    if (!base::contains(text, "://") || !(text.ends_with('/') || text.ends_with(".html"))) {
        return base::bad_input(fmt::format("`{}` is not a URL that ends in `/` or `.html`", text));
    }
    return std::string(text);
}

template <typename T>
T convert(const TableReader& table, std::string_view key, base::Result<T> result) {
    if (!result) {
        throw table.error(key, "is wrong: " + result.error().message());
    }
    return std::move(result).value();
}

template <typename Parse>
auto required(TableReader& table, std::string_view key, Parse parse) {
    return convert(table, key, parse(table.required_text(key)));
}

/// These leave `into` as it is if the key is absent.
template <typename T, typename Parse>
void read_value(TableReader& table, std::string_view key, T& into, Parse parse) {
    if (const auto text = table.text(key)) {
        into = convert(table, key, parse(*text));
    }
}

template <typename T, typename Parse>
void read_list(TableReader& table, std::string_view key, std::vector<T>& into, Parse parse) {
    if (const auto texts = table.texts(key)) {
        into.clear();
        for (const std::string& text : *texts) {
            into.push_back(convert(table, key, parse(text)));
        }
    }
}

/// Reads patterns, each of which must fit one of `known`, so that a misspelling cannot switch a rule off.
template <typename T>
void read_references(TableReader& table, std::string_view key, Texts& into, const std::vector<T>& known) {
    into = table.texts(key).value_or(into);
    for (const std::string& pattern : into) {
        const auto fits = [&](const T& item) { return matches(pattern, item.name); };
        if (!base::contains(pattern, "*") && std::ranges::none_of(known, fits)) {
            throw table.error(key, fmt::format("names `{}`, which is not in the catalogue", pattern));
        }
    }
}

template <typename T>
std::string read_new_name(TableReader& table, const std::vector<T>& earlier) {
    std::string name = table.required_text("name");
    if (std::ranges::find(earlier, name, &T::name) != earlier.end()) {
        throw table.error("name", fmt::format("repeats `{}`", name));
    }
    return name;
}

std::vector<Condition> read_conditions(TableReader& parent, std::string_view key, const Catalogue& catalogue) {
    std::vector<Condition> all;
    parent.each(key, [&](TableReader& table) {
        Condition& when = all.emplace_back();
        read_list(table, "runtimes", when.runtimes, to_runtime);
        read_value(table, "toolkit", when.toolkit, spec::SpecifierSet::parse);
        read_value(table, "torch", when.torch, spec::SpecifierSet::parse);
        read_list(table, "systems", when.systems, to_system);
        read_references(table, "indexes", when.indexes, catalogue.indexes);
        read_references(table, "targets", when.targets, catalogue.architectures);
    });
    return all;
}

Condition read_condition(TableReader& parent, const Catalogue& catalogue) {
    std::vector<Condition> all = read_conditions(parent, "when", catalogue);
    return all.empty() ? Condition() : std::move(all.back());
}

void read_torch_set(TableReader& table, Catalogue& catalogue) {
    TorchSet& set = catalogue.torch_set;
    read_list(table, "built_together", set.built_together, spec::PackageName::parse);
    read_list(table, "expected", set.expected, spec::PackageName::parse);
    set.exclusive = table.texts("exclusive").value_or(Texts{});
    set.companions = table.texts("companions").value_or(Texts{});
    set.support = table.texts("support").value_or(Texts{});
    set.vendors_libraries = table.texts("vendors_libraries").value_or(Texts{});
    set.device_wheels = table.texts("device_wheels").value_or(Texts{});
    if (!std::ranges::all_of(set.device_wheels, [](const std::string& it) { return base::contains(it, "*"); })) {
        throw table.error("device_wheels", "must have a `*` where the target stands");
    }
}

void read_vendor(TableReader& table, Catalogue& catalogue) {
    Vendor vendor{.name = read_new_name(table, catalogue.vendors),
                  .title = table.required_text("title"),
                  .runtime = required(table, "runtime", to_runtime),
                  .masks = table.text_lists("masks"),
                  .bus_order = table.text("bus_order").value_or(""),
                  .target_variable = table.text("target_variable").value_or(""),
                  .linux_variables = table.texts("linux_variables").value_or(Texts{}),
                  .absence_texts = table.texts("absence_texts").value_or(Texts{}),
                  .others_unusable = table.text("others_unusable").value_or(""),
                  .driver_page = table.text("driver_page").value_or("")};
    if (const auto id = table.text("pci")) {
        vendor.pci = convert(table, "pci", to_pci_range(*id)).first;
    }
    table.each("harmful_variable", [&](TableReader& entry) {
        vendor.harmful_variables.push_back({entry.required_text("name"), entry.required_text("reason")});
    });
    catalogue.vendors.push_back(std::move(vendor));
}

void read_architecture(TableReader& table, Catalogue& catalogue) {
    Architecture architecture{.name = read_new_name(table, catalogue.architectures),
                              .vendor = table.required_text("vendor"),
                              .products = table.required_text("products"),
                              .graphics_ip = table.texts("graphics_ip").value_or(Texts{}),
                              .family = table.text("family").value_or(""),
                              .minor = table.flag("minor").value_or(false),
                              .integrated = table.flag("integrated").value_or(false),
                              .unusable = table.text("unusable").value_or("")};
    if (!catalogue.vendor(architecture.vendor)) {
        throw table.error("vendor", fmt::format("names `{}`, which is not in the catalogue", architecture.vendor));
    }
    read_list(table, "systems", architecture.systems, to_system);
    read_list(table, "pci", architecture.pci, to_pci_range);
    read_list(table, "minor_pci", architecture.minor_pci, to_pci_range);
    read_list(table, "integrated_pci", architecture.integrated_pci, to_pci_range);
    for (const Architecture& other : catalogue.architectures) {
        const auto overlaps = [](const PciRange& a, const PciRange& b) {
            return a.first <= b.last && b.first <= a.last;
        };
        if (other.vendor == architecture.vendor &&
            std::ranges::find_first_of(architecture.pci, other.pci, overlaps) != architecture.pci.end()) {
            throw table.error("pci", fmt::format("shares an id with {}", other.name));
        }
    }
    catalogue.architectures.push_back(std::move(architecture));
}

std::string nightly_name(const std::string& name) {
    return name + "@nightly";
}

void read_index(TableReader& table, Catalogue& catalogue) {
    auto& indexes = catalogue.indexes;
    Index index;
    std::string nightly_url;
    if (const auto like = table.text("like")) {
        const auto model = std::ranges::find(indexes, *like, &Index::name);
        if (model == indexes.end()) {
            throw table.error("like", fmt::format("names `{}`, which is not an earlier index", *like));
        }
        index = *model;
        const auto twin = std::ranges::find(indexes, nightly_name(*like), &Index::name);
        nightly_url = twin == indexes.end() ? "" : twin->urls.front();
    } else {
        index.runtime = required(table, "runtime", to_runtime);
        index.reason = table.required_text("reason");
    }
    if (table.texts("urls")) {
        index.aliases.clear();
        nightly_url.clear();
    }
    index.name = read_new_name(table, indexes);
    read_list(table, "urls", index.urls, to_url);
    read_list(table, "aliases", index.aliases, to_url);
    read_value(table, "nightly_url", nightly_url, to_url);
    read_value(table, "runtime", index.runtime, to_runtime);
    read_value(table, "channel", index.channel, parse_channel);
    read_list(table, "systems", index.systems, to_system);
    read_references(table, "targets", index.targets, catalogue.architectures);
    read_value(table, "linux_driver", index.linux_driver, DriverVersion::parse);
    read_value(table, "windows_driver", index.windows_driver, DriverVersion::parse);
    index.flat = table.flag("flat").value_or(index.flat);
    index.on_request = table.flag("on_request").value_or(index.on_request);
    index.toolkits = table.texts("toolkits").value_or(index.toolkits);
    index.takes_later_toolkits = table.flag("takes_later_toolkits").value_or(false) && !index.toolkits.empty();
    index.reason = table.text("reason").value_or(index.reason);
    if (index.urls.empty()) {
        throw table.error("urls", "is missing");
    }

    indexes.push_back(index);
    if (!nightly_url.empty()) {
        index.name = nightly_name(index.name);
        index.urls = {nightly_url};
        index.aliases.clear();
        index.channel = Channel::Nightly;
        indexes.push_back(std::move(index));
    }
}

void read_extra_kernels(TableReader& table, Catalogue& catalogue) {
    ExtraKernels kernels{.when = read_condition(table, catalogue)};
    read_references(table, "targets", kernels.targets, catalogue.architectures);
    catalogue.extra_kernels.push_back(std::move(kernels));
}

void read_bridge(TableReader& table, Catalogue& catalogue) {
    Bridge bridge{.name = read_new_name(table, catalogue.bridges), .when = read_condition(table, catalogue)};
    read_value(table, "package", bridge.package, spec::PackageName::parse);
    catalogue.bridges.push_back(std::move(bridge));
}

void read_default_build(TableReader& table, Catalogue& catalogue) {
    catalogue.default_builds.push_back({read_condition(table, catalogue), required(table, "toolkit", to_toolkit)});
}

void read_pairing(TableReader& table, Catalogue& catalogue) {
    Pairing pairing{.when = read_condition(table, catalogue), .reason = table.required_text("reason")};
    for (const auto& [key, patterns] : {std::pair("with", &pairing.with), std::pair("prefers", &pairing.prefers)}) {
        *patterns = table.texts(key).value_or(Texts{});
        for (const std::string& pattern : *patterns) {
            pairing.names.push_back(convert(table, key, Pairing::fill_in(pattern, spec::Version())).name);
        }
    }
    read_list(table, "adds", pairing.adds, spec::PackageName::parse);
    catalogue.pairings.push_back(std::move(pairing));
}

void read_rule(TableReader& table, Catalogue& catalogue) {
    Rule rule{.package = table.required_text("package"),
              .when = read_condition(table, catalogue),
              .effect = required(table, "effect", to_effect),
              .sound_build = table.text("sound_build").value_or(""),
              .reason = table.required_text("reason")};
    read_value(table, "versions", rule.versions, spec::SpecifierSet::parse);
    catalogue.rules.push_back(std::move(rule));
}

void read_variant_group(TableReader& table, Catalogue& catalogue) {
    VariantGroup group{.name = read_new_name(table, catalogue.variant_groups), .reason = table.required_text("reason")};
    table.each("members", [&](TableReader& entry) {
        Variant member{.name = required(entry, "name", spec::PackageName::parse)};
        if (catalogue.group_of(member.name)) {
            throw entry.error("name", "is already in another `slot`");
        }
        read_list(entry, "runtimes", member.runtimes, to_runtime);
        group.members.push_back(std::move(member));
    });
    catalogue.variant_groups.push_back(std::move(group));
}

void read_substitute(TableReader& table, Catalogue& catalogue) {
    Substitute substitute{.package = required(table, "package", spec::PackageName::parse),
                          .comes_with_torch = table.flag("comes_with_torch").value_or(false),
                          .when = read_condition(table, catalogue),
                          .reason = table.required_text("reason"),
                          .suggestion = table.text("suggestion").value_or("")};
    read_list(table, "by", substitute.by, spec::PackageName::parse);
    if (substitute.by.empty()) {
        throw table.error("by", "is missing");
    }
    catalogue.substitutes.push_back(std::move(substitute));
}

void read_signature(TableReader& table, Catalogue& catalogue) {
    Signature signature{.texts = table.texts("texts").value_or(Texts{}),
                        .kind = required(table, "class", to_failure_class),
                        .cause = table.required_text("cause"),
                        .remedy = table.required_text("remedy")};
    read_value(table, "culprit", signature.culprit, spec::PackageName::parse);
    read_value(table, "bundled_in", signature.bundled_in, spec::Requirement::parse);
    catalogue.signatures.push_back(std::move(signature));
}

void read_probe(TableReader& table, Catalogue& catalogue) {
    ImportProbe probe{.package = required(table, "package", spec::PackageName::parse),
                      .statements = table.texts("statements").value_or(Texts{})};
    read_list(table, "needs", probe.needs, spec::PackageName::parse);
    read_list(table, "imports_when_present", probe.imports_when_present, spec::PackageName::parse);
    catalogue.probes.push_back(std::move(probe));
}

void read_generic_target(TableReader& table, Catalogue& catalogue) {
    GenericTarget generic{read_new_name(table, catalogue.generic_targets)};
    read_references(table, "targets", generic.targets, catalogue.architectures);
    catalogue.generic_targets.push_back(std::move(generic));
}

void read_toolkit(TableReader& table, Catalogue& catalogue) {
    const ToolkitLibrary common{.with_torch = read_condition(table, catalogue), .toolkit = table.required_text("name")};
    if (common.with_torch.runtimes.size() != 1) {
        throw table.error("when", "must name one runtime");
    }
    table.each("libraries", [&](TableReader& entry) {
        ToolkitLibrary& library = catalogue.toolkit_libraries.emplace_back(common);
        library.files = entry.texts("files").value_or(Texts{});
        library.must_be_linked = entry.flag("must_be_linked").value_or(false);
        read_value(entry, "package", library.package, spec::PackageName::parse);
        read_value(entry, "torch", library.with_torch.torch, spec::SpecifierSet::parse);
    });
}

void read_gpu_use(TableReader& table, Catalogue& catalogue) {
    GpuUse use{.packages = table.texts("packages").value_or(Texts{}),
               .has_fallback = table.flag("has_fallback").value_or(false),
               .kernels_in = table.texts("kernels_in").value_or(Texts{}),
               .loads = table.texts("loads").value_or(Texts{}),
               .finds_libraries = table.flag("finds_libraries").value_or(false),
               .follows_torch = table.flag("follows_torch").value_or(false),
               .for_older_cards = table.text("for_older_cards").value_or(""),
               .remedy = table.text("remedy").value_or(""),
               .runs_on_cpu = table.flag("runs_on_cpu").value_or(false),
               .calls = table.texts("calls").value_or(Texts{})};
    read_value(table, "versions", use.versions, spec::SpecifierSet::parse);
    read_list(table, "runtimes", use.runtimes, to_runtime);
    catalogue.gpu_uses.push_back(std::move(use));
}

void read_bound(TableReader& table, Catalogue& catalogue) {
    catalogue.bounds.push_back({required(table, "package", spec::PackageName::parse),
                                required(table, "versions", spec::SpecifierSet::parse),
                                required(table, "with", spec::Requirement::parse), table.required_text("reason")});
}

void read_provider(TableReader& table, Catalogue& catalogue) {
    catalogue.providers.push_back(
        {table.required_text("module"), required(table, "requirement", spec::Requirement::parse)});
}

void read_alias(TableReader& table, Catalogue& catalogue) {
    catalogue.aliases.push_back({required(table, "name", spec::PackageName::parse),
                                 table.texts("modules").value_or(Texts{}), table.text("like").value_or(""),
                                 table.texts("names").value_or(Texts{}), table.text("model_urls").value_or("")});
}

void read_repository_facts(TableReader& table, Catalogue& catalogue) {
    catalogue.repositories = {table.texts("modules").value_or(Texts{}), table.texts("conda_names").value_or(Texts{}),
                              table.texts("conda_only").value_or(Texts{}),
                              table.texts("always_current").value_or(Texts{})};
}

void read_driver_floor(TableReader& table, Catalogue& catalogue) {
    DriverFloor floor{.when = read_condition(table, catalogue)};
    read_value(table, "adrenalin", floor.adrenalin, DriverVersion::parse);
    read_value(table, "kernel", floor.kernel, DriverVersion::parse);
    read_value(table, "visual_cpp", floor.visual_cpp, DriverVersion::parse);
    catalogue.driver_floors.push_back(std::move(floor));
}

void read_linux_family(TableReader& table, Catalogue& catalogue) {
    catalogue.linux_families.push_back({read_new_name(table, catalogue.linux_families),
                                        table.texts("ids").value_or(Texts{}), table.required_text("install")});
}

void read_system_library(TableReader& table, Catalogue& catalogue) {
    SystemLibrary library{.file = table.required_text("file")};
    read_list(table, "runtimes", library.runtimes, to_runtime);
    for (const LinuxFamily& family : catalogue.linux_families) {
        library.packages[family.name] = table.required_text(family.name);
    }
    if (library.packages.empty()) {
        throw table.error("file", "has no package, as there is no `linux` table");
    }
    catalogue.system_libraries.push_back(std::move(library));
}

void read_tuning(TableReader& table, Catalogue& catalogue) {
    Tuning tuning{.variable = table.required_text("variable"),
                  .value = table.required_text("value"),
                  .when = read_condition(table, catalogue),
                  .library = table.text("library").value_or(""),
                  .reason = table.required_text("reason"),
                  .source = table.required_text("source")};
    read_value(table, "package", tuning.package, spec::PackageName::parse);
    read_value(table, "library_versions", tuning.library_versions, spec::SpecifierSet::parse);
    catalogue.tunings.push_back(std::move(tuning));
}

base::Result<Extension::Tie> to_tie(std::string_view text) {
    using enum Extension::Tie;
    return one_of<Extension::Tie>(text, {{"nothing", Nothing}, {"gpu", Gpu}, {"toolkit", Toolkit}, {"torch", Torch}});
}

void read_extension(TableReader& table, Catalogue& catalogue) {
    std::vector<spec::PackageName> names;
    read_list(table, "names", names, spec::PackageName::parse);
    if (names.empty()) {
        throw table.error("names", "is missing");
    }
    Extension extension{.name = names.front(),
                        .unbuildable = read_conditions(table, "unbuildable", catalogue),
                        .foreign_wheels = read_conditions(table, "foreign_wheels", catalogue),
                        .namesake = table.text("namesake").value_or(""),
                        .builds_without_toolkit = table.flag("builds_without_toolkit").value_or(false),
                        .own_build_variables = table.texts("own_build_variables").value_or(Texts{}),
                        .gigabytes_per_job = static_cast<unsigned>(table.number("gigabytes_per_job").value_or(0))};
    read_value(table, "tie", extension.tie, to_tie);
    read_value(table, "stable_from", extension.stable_from, spec::Version::parse);
    read_list(table, "adds", extension.adds, spec::PackageName::parse);
    read_list(table, "overrules", extension.overrules, spec::PackageName::parse);
    read_value(table, "same_version_as", extension.same_version_as, spec::PackageName::parse);
    table.each("source", [&](TableReader& entry) {
        ExtensionSource source{.url = entry.required_text("url"),
                               .flat = entry.flag("flat").value_or(false),
                               .when = read_condition(entry, catalogue),
                               .unless = read_conditions(entry, "unless", catalogue)};
        if (!base::contains(source.url, "://")) {
            throw entry.error("url", "is not a URL");
        }
        read_list(entry, "versions", source.versions, spec::Version::parse);
        read_list(entry, "toolkits", source.toolkits, spec::Version::parse);
        extension.sources.push_back(std::move(source));
    });
    table.each("hint", [&](TableReader& entry) {
        extension.hints.push_back({read_condition(entry, catalogue), entry.required_text("text")});
    });
    for (const spec::PackageName& name : names) {
        if (catalogue.extension(name) != nullptr) {
            throw table.error("names", fmt::format("repeats `{}`", name));
        }
        catalogue.extensions.emplace_back(extension).name = name;
    }
}

void read_build_variables(TableReader& table, Catalogue& catalogue) {
    BuildVariables variables{.when = read_condition(table, catalogue), .set = table.texts("set").value_or(Texts{})};
    variables.for_kernels = table.flag("for_kernels").value_or(false);
    read_list(table, "packages", variables.packages, spec::PackageName::parse);
    if (!std::ranges::all_of(variables.set, [](const std::string& it) { return base::contains(it, "="); })) {
        throw table.error("set", "must list NAME=VALUE");
    }
    catalogue.build_variables.push_back(std::move(variables));
}

void read_build_facts(TableReader& table, Catalogue& catalogue) {
    catalogue.builds = {table.texts("steering").value_or(Texts{}), table.texts("undeclared").value_or(Texts{})};
}

void read_trimmings(TableReader& table, Catalogue& catalogue) {
    catalogue.trimmings = {table.texts("files").value_or(Texts{}), table.texts("folders").value_or(Texts{}),
                           table.texts("packages").value_or(Texts{})};
}

void read_vendor_package(TableReader& table, Catalogue& catalogue) {
    VendorPackage entry{table.texts("names").value_or(Texts{}), required(table, "runtime", to_runtime),
                        table.flag("unless_pure").value_or(false)};
    read_value(table, "instead", entry.instead, spec::PackageName::parse);
    catalogue.vendor_packages.push_back(std::move(entry));
}

void read_pythons(TableReader& table, Catalogue& catalogue) {
    read_list(table, "hosts", catalogue.python_hosts, to_url);
    table.each("build", [&](TableReader& entry) {
        catalogue.pythons.push_back({required(entry, "version", spec::Version::parse), entry.required_text("tag"),
                                     entry.required_text("linux"), entry.required_text("windows")});
    });
}

void read_catalogue(TableReader& root, Catalogue& catalogue) {
    if (root.number("version") != format_version) {
        throw root.error("version", fmt::format("must be {}, the format that this rwheel reads", format_version));
    }
    // In this order, since later tables refer to earlier ones.
    const std::pair<std::string_view, void (*)(TableReader&, Catalogue&)> tables[] = {
        {"torch_set", read_torch_set},
        {"vendor", read_vendor},
        {"target", read_architecture},
        {"index", read_index},
        {"extra_kernels", read_extra_kernels},
        {"bridge", read_bridge},
        {"default_build", read_default_build},
        {"pairing", read_pairing},
        {"rule", read_rule},
        {"slot", read_variant_group},
        {"substitute", read_substitute},
        {"signature", read_signature},
        {"probe", read_probe},
        {"generic_target", read_generic_target},
        {"toolkit", read_toolkit},
        {"gpu_use", read_gpu_use},
        {"bound", read_bound},
        {"provider", read_provider},
        {"alias", read_alias},
        {"repositories", read_repository_facts},
        {"driver", read_driver_floor},
        {"linux", read_linux_family},
        {"library", read_system_library},
        {"tuning", read_tuning},
        {"extension", read_extension},
        {"build_variables", read_build_variables},
        {"builds", read_build_facts},
        {"trimmings", read_trimmings},
        {"vendor_package", read_vendor_package},
        {"python", read_pythons},
    };
    for (const auto& entry : tables) {
        root.each(entry.first, [&](TableReader& table) { entry.second(table, catalogue); });
    }
    if (catalogue.torch_set.exclusive.empty()) {
        throw root.error("torch_set", "is missing, or has no `exclusive` names");
    }
}

} // namespace

base::Result<Catalogue> Catalogue::parse(std::string_view text, std::string_view origin) {
    try {
        Catalogue catalogue;
        TableReader::read(text, origin, [&](TableReader& root) { read_catalogue(root, catalogue); });
        return catalogue;
    } catch (const base::Error& error) {
        return error.with_hint("mend the catalogue, or leave out `--catalog` to use the built-in one");
    }
}

} // namespace rwheel::catalogue
