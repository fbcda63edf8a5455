#pragma once

#include "base/result.h"
#include "catalogue/driver_version.h"
#include "catalogue/toolkit.h"
#include "spec/platform.h"
#include "spec/requirement.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// All that rwheel knows about particular GPUs, vendor indexes, torch's companions and known faults.
/// The format is described in catalogue.toml. An empty list of conditions always means "any".
namespace rwheel::catalogue {

struct PciRange {
    std::uint16_t first = 0;
    std::uint16_t last = 0;
};

bool covers(const std::vector<PciRange>& ranges, std::uint16_t id);

/// A variable that stops a vendor's GPUs from working with the builds chosen for them.
struct HarmfulVariable {
    std::string name;
    /// Reads on from the name.
    std::string reason;
};

struct Vendor {
    std::string name; ///< "amd", "nvidia", "intel" or "apple".
    std::string title;
    std::optional<std::uint16_t> pci;
    Runtime runtime = Runtime::Cpu;
    /// Variables that hide devices. Each list filters what the one before left, by the first of it that is set.
    std::vector<std::vector<std::string>> masks;
    /// `NAME=VALUE`, with which its runtime numbers devices by their bus; without it, the fastest comes first.
    std::string bus_order;
    /// Names the target whose kernels its runtime is to run on any card, as in `10.3.0` for gfx1030.
    std::string target_variable;
    /// Those of its variables that other systems ignore.
    std::vector<std::string> linux_variables;
    /// In lower case, what packages say when they are imported without one of its GPUs.
    std::vector<std::string> absence_texts;
    /// Why its devices that are not in the catalogue cannot be used; empty if they may be new ones.
    std::string others_unusable;
    std::vector<HarmfulVariable> harmful_variables;
    /// Where its drivers for Windows are.
    std::string driver_page;

    /// Whether its runtime heeds one of its variables on that system.
    [[nodiscard]] bool reads(const std::string& variable, spec::Os system) const;
    /// All in `masks` that it heeds there.
    [[nodiscard]] std::vector<std::string> masks_on(spec::Os system) const;
};

/// An instruction set that kernels are compiled for: `gfx1100`, `sm_86`, `xpu`, `mps`.
struct Architecture {
    std::string name;
    std::string vendor;
    std::string products;
    std::vector<PciRange> pci;
    /// Versions of the graphics block in AMD's `ip_discovery`, which are not the target's own numbers.
    std::vector<std::string> graphics_ip;
    /// Its folder on AMD's per-family indexes.
    std::string family;
    /// Those that have builds for it.
    std::vector<spec::Os> systems;
    /// It loses to any other usable GPU.
    bool minor = false;
    /// It loses to a discrete GPU that is not minor.
    bool integrated = false;
    /// The same for only some of its products.
    std::vector<PciRange> minor_pci;
    std::vector<PciRange> integrated_pci;
    /// Why `auto` does not use it; empty if it does.
    std::string unusable;
};

enum class Channel { Stable, Nightly };

base::Result<Channel> parse_channel(std::string_view text);
std::string_view channel_key(Channel channel);

/// A vendor's index. Its URLs may hold `{family}`, or `{toolkit}`, which stands for one path segment.
struct Index {
    std::string name;
    /// The first is the one that rwheel chooses; the others are recognised too.
    std::vector<std::string> urls;
    /// Places that hold a part of the first URL's files.
    std::vector<std::string> aliases;
    Runtime runtime = Runtime::Cpu;
    Channel channel = Channel::Stable;
    /// One page of links, as for `--find-links`.
    bool flat = false;
    /// It is used only where the user names it.
    bool on_request = false;
    std::vector<spec::Os> systems;
    /// The architectures that it has kernels for.
    std::vector<std::string> targets;
    /// The lowest driver on each system.
    std::optional<DriverVersion> linux_driver;
    std::optional<DriverVersion> windows_driver;
    /// What `{toolkit}` may be when rwheel chooses, best first.
    std::vector<std::string> toolkits;
    /// Whether it also stands for the folders of its first toolkit's major version that no entry names.
    bool takes_later_toolkits = false;
    std::string reason;
};

/// A build of torch as it is set up on a machine: what the conditions of rules are tested against.
struct Situation {
    Runtime runtime = Runtime::Cpu;
    std::optional<spec::Version> toolkit;
    std::optional<spec::Version> torch;
    std::optional<spec::Os> system;
    /// The name of the catalogue's index.
    std::string index;
    std::vector<std::string> targets;
    /// The folder of packages that it is in; empty if it is not installed.
    std::string site;
    /// Whether its environment drops the vendor's `target_variable` as it is set now.
    bool drops_override = false;
};

/// Holds where every part that is given holds; a part fails where the situation does not know the answer.
struct Condition {
    std::vector<Runtime> runtimes;
    spec::SpecifierSet toolkit;
    spec::SpecifierSet torch;
    std::vector<spec::Os> systems;
    std::vector<std::string> indexes;
    std::vector<std::string> targets;

    [[nodiscard]] bool holds(const Situation& situation) const;
};

bool any_holds(const std::vector<Condition>& conditions, const Situation& situation);

enum class Effect {
    Refuse, ///< Never chosen, unless pinned, and then with a warning.
    Avoid,  ///< Tried last, and installed with a warning.
    Advise, ///< Installed with a note.
    /// Where torch is yet to be chosen, one for which the rule does not hold is taken. Otherwise as `Advise`.
    MoveTorch,
};

/// Something known about versions of a package that its metadata does not say.
struct Rule {
    /// A name, in which `*` stands for any text.
    std::string package;
    spec::SpecifierSet versions;
    Condition when;
    Effect effect = Effect::Advise;
    /// The label of PyTorch's builds that lack the fault; empty if there are none.
    std::string sound_build;
    std::string reason;
};

/// What a torch needs of other packages, beyond its metadata.
struct Pairing {
    Condition when;
    /// These bind a package only where something else asks for it. `{minor+15}` is 27 for torch 2.12.
    std::vector<std::string> with;
    /// These do not bind at all, but another version draws a warning.
    std::vector<std::string> prefers;
    /// The packages that those name.
    std::vector<spec::PackageName> names;
    /// These are installed too, at torch's own version, where the index has them.
    std::vector<spec::PackageName> adds;
    std::string reason;

    /// One of `with` or `prefers`, for this torch.
    static base::Result<spec::Requirement> fill_in(std::string_view pattern, const spec::Version& torch);
};

/// One of a pairing's requirements, for one torch.
struct Partner {
    spec::Requirement requirement;
    std::string reason;
    bool is_binding = true;
};

/// Targets that some builds have kernels for, though their index does not in general.
struct ExtraKernels {
    Condition when;
    std::vector<std::string> targets;
};

/// A way to a GPU that needs no build of torch for it, such as DirectML.
struct Bridge {
    std::string name;
    /// It is in use where this is asked for or installed; or, without one, where `when` holds.
    std::optional<spec::PackageName> package;
    Condition when;
};

/// What the default index's torch, which has no local version, is built with.
struct DefaultBuild {
    Condition when;
    Toolkit toolkit;
};

struct Variant {
    spec::PackageName name;
    /// The GPUs that it can use.
    std::vector<Runtime> runtimes;
};

/// Distributions that install the same files, so that only one may be present.
struct VariantGroup {
    std::string name;
    /// Best first.
    std::vector<Variant> members;
    std::string reason;
};

/// Where `package` is asked for, one of `by` serves in its place.
struct Substitute {
    spec::PackageName package;
    std::vector<spec::PackageName> by;
    /// Whether torch itself depends on one of `by`. If not, the first is installed.
    bool comes_with_torch = false;
    Condition when;
    std::string reason;
    /// What to tell a user who has none of them.
    std::string suggestion;
};

enum class FailureClass {
    Abi,           ///< Built for another torch, or needs an operator that this torch lacks.
    SystemLibrary, ///< Needs something that no wheel supplies.
    GpuKernel,     ///< The build cannot run on this GPU.
    GpuAbsent,     ///< The GPU is absent, not accessible or out of memory.
};

/// A known error text.
struct Signature {
    /// Any one of them identifies it.
    std::vector<std::string> texts;
    FailureClass kind = FailureClass::Abi;
    std::string cause;
    std::string remedy;
    /// The distribution at fault, where the text implies one.
    std::optional<spec::PackageName> culprit;
    /// The releases that bring along the library which is missing.
    std::optional<spec::Requirement> bundled_in;
};

/// How to make a package that loads lazily show whether it works.
struct ImportProbe {
    spec::PackageName package;
    /// Python statements, run after the plain import.
    std::vector<std::string> statements;
    /// They make sense only where these are installed.
    std::vector<spec::PackageName> needs;
    /// Distributions that it imports when they are present, without depending on them.
    std::vector<spec::PackageName> imports_when_present;
};

/// AMD's name for code that several targets can run.
struct GenericTarget {
    std::string name;
    std::vector<std::string> targets;
};

/// A library of a GPU toolkit, in one of its major versions.
struct ToolkitLibrary {
    /// Its names on Linux and Windows.
    std::vector<std::string> files;
    /// The distribution that has it; nothing if only a torch brings it.
    std::optional<spec::PackageName> package;
    /// The builds of torch that bring it. It has one runtime.
    Condition with_torch;
    /// "CUDA 12".
    std::string toolkit;
    /// Whether libraries name it though they do not need it, so that only being linked with it counts.
    bool must_be_linked = false;
};

/// How a package uses the GPU, where its files do not tell, or mislead.
struct GpuUse {
    std::vector<std::string> packages;
    spec::SpecifierSet versions;
    /// It works on the GPU without the kernels that it holds.
    bool has_fallback = false;
    /// If there are any, only these files count, and only the targets that much of each is compiled for.
    std::vector<std::string> kernels_in;
    /// The toolkit's libraries that it loads under names which it puts together.
    std::vector<std::string> loads;
    /// Whether it looks for them in the environment by itself.
    bool finds_libraries = false;
    /// It loads only its library for torch's toolkit, so that no other toolkit helps.
    bool follows_torch = false;
    /// Its name ties it to a toolkit, and this is its name for the cards which that has dropped.
    std::string for_older_cards;
    /// What to do if it lacks libraries, where getting them is not the best way.
    std::string remedy;
    /// It is of use on the processor too, so that another vendor's card is no fault.
    bool runs_on_cpu = false;
    /// Python statements that fail unless it computes on the GPU, for the runtimes that follow.
    std::vector<std::string> calls;
    std::vector<Runtime> runtimes;
};

/// Limits that some releases should have declared, for faults that no import shows.
struct KnownBound {
    spec::PackageName package;
    spec::SpecifierSet versions;
    spec::Requirement with;
    /// Follows a name and version.
    std::string reason;
};

/// What to install for a module that packages often import without saying so.
struct Provider {
    std::string module;
    spec::Requirement requirement;
};

/// Supplies names that the torch set has only moved or renamed.
struct Alias {
    /// Of the distribution that rwheel makes for it.
    spec::PackageName name;
    std::vector<std::string> modules;
    /// The module whose names they are to have, or empty.
    std::string like;
    /// Each is `NAME=MODULE` or `NAME=MODULE:ATTRIBUTE`; several after `=`, with commas, make a tuple.
    std::vector<std::string> names;
    /// If set, they get torchvision's `model_urls`, from the weights of this name.
    std::string model_urls;

    /// Its version has a local part, which PyPI refuses, so no stranger's package can meet it.
    [[nodiscard]] spec::Requirement requirement() const;
};

/// What it takes to read repositories. In each list of words, the first is the key.
struct RepositoryFacts {
    /// A module, the distribution that has it unless that is of the same name, and others that have it too.
    std::vector<std::string> modules;
    /// conda's name and PyPI's.
    std::vector<std::string> conda_names;
    /// Patterns of conda's packages that are not for Python.
    std::vector<std::string> conda_only;
    /// These hold data that goes stale, so a repository's date does not apply to them.
    std::vector<std::string> always_current;

    /// The distributions that have `module` or a package above it, the usual one first.
    [[nodiscard]] std::vector<spec::Requirement> suppliers_of(std::string_view module) const;
    /// Empty if it is not for Python.
    [[nodiscard]] std::string pypi_name_of(const std::string& conda_name) const;
};

/// The oldest system software that some builds are known to work with.
struct DriverFloor {
    Condition when;
    std::optional<DriverVersion> adrenalin;
    std::optional<DriverVersion> kernel;
    std::optional<DriverVersion> visual_cpp;
};

/// Linux distributions that share a package manager and the names of their packages.
struct LinuxFamily {
    std::string name;
    /// As in /etc/os-release.
    std::vector<std::string> ids;
    /// The command, without the packages.
    std::string install;
};

/// A shared library that wheels load and do not bring.
struct SystemLibrary {
    std::string file;
    /// Those whose torch needs it.
    std::vector<Runtime> runtimes;
    /// Its package in each `LinuxFamily`.
    std::map<std::string, std::string> packages;
};

/// A variable that only changes speed or memory, and so is advised and never set.
struct Tuning {
    std::string variable;
    std::string value;
    Condition when;
    /// It applies only where this is installed.
    std::optional<spec::PackageName> package;
    /// It applies only where torch/lib has a file whose name is this and then one of `library_versions`.
    std::string library;
    spec::SpecifierSet library_versions;
    /// Reads on from "NAME=VALUE".
    std::string reason;
    std::string source;
};

/// Where an extension's own project, or the GPU's vendor, publishes its wheels.
struct ExtensionSource {
    /// With placeholders. It names an index, a page of links, or with `versions` a single file.
    std::string url;
    bool flat = false;
    std::vector<spec::Version> versions;
    /// The only ones that it has builds for; empty if any may be asked for.
    std::vector<spec::Version> toolkits;
    Condition when;
    /// Where its builds are of no use all the same.
    std::vector<Condition> unless;
};

/// What to tell a user for whom there is no build. It may have placeholders.
struct ExtensionHint {
    Condition when;
    std::string text;
};

/// A package with compiled kernels of its own, which is published in several builds or must be built.
struct Extension {
    /// What a build of it is tied to.
    enum class Tie { Nothing, Gpu, Toolkit, Torch };

    spec::PackageName name;
    Tie tie = Tie::Torch;
    std::optional<spec::Version> stable_from;
    std::vector<ExtensionSource> sources;
    std::vector<ExtensionHint> hints;
    /// Where its source cannot be built.
    std::vector<Condition> unbuildable;
    /// Where the main index's wheels of it are for another GPU.
    std::vector<Condition> foreign_wheels;
    /// What it needs on a GPU and does not declare.
    std::vector<spec::PackageName> adds;
    /// It is published for exactly the version of this other package.
    std::optional<spec::PackageName> same_version_as;
    /// Where the main index's wheels are foreign, torch's pins on these give way to its own.
    std::vector<spec::PackageName> overrules;
    /// Set if PyPI's project of this name is another one, to what that is.
    std::string namesake;
    /// Whether it builds for the CPU where the GPU's compiler is missing.
    bool builds_without_toolkit = false;
    /// Whoever sets one of these wants a build of their own.
    std::vector<std::string> own_build_variables;
    /// What one compiler needs; zero for the usual.
    unsigned gigabytes_per_job = 0;
};

/// Variables that source builds are given. The values may have placeholders.
struct BuildVariables {
    /// Nothing for every build that uses torch.
    std::vector<spec::PackageName> packages;
    Condition when;
    /// Each as `NAME=VALUE`.
    std::vector<std::string> set;
    /// Only for a build that is to cure a lack of kernels, whether or not it uses torch.
    bool for_kernels = false;
};

/// What is known of all source builds.
struct BuildFacts {
    /// Patterns of the variables that change what a build makes.
    std::vector<std::string> steering;
    /// Modules that builds import without declaring them, each named like its distribution.
    std::vector<std::string> undeclared;
};

/// What packagers leave out, and programs run without.
struct Trimmings {
    /// Patterns of paths in site-packages.
    std::vector<std::string> files;
    /// The names of folders, at any depth in a package.
    std::vector<std::string> folders;
    /// Patterns of packages that others require.
    std::vector<std::string> packages;
};

/// Packages that are of no use without one vendor's GPU.
struct VendorPackage {
    /// Patterns.
    std::vector<std::string> names;
    Runtime runtime = Runtime::Cuda;
    /// A pure Python one of such a name is imported on any machine.
    bool unless_pure = false;
    std::optional<spec::PackageName> instead;
};

/// A release of python-build-standalone, for x86-64.
struct PythonBuild {
    spec::Version version;
    std::string tag;
    std::string linux_sha256;
    std::string windows_sha256;
};

/// The names that make up a torch set. In patterns, `*` stands for any text.
struct TorchSet {
    /// Compiled against one torch, and carrying its toolkit in their local version.
    std::vector<spec::PackageName> built_together;
    /// Packages commonly need these, so a toolkit that lacks them is tried last.
    std::vector<spec::PackageName> expected;
    /// These come only from the backend.
    std::vector<std::string> exclusive;
    /// These come from the backend if it lists them.
    std::vector<std::string> companions;
    /// These serve only a torch, and leave when it no longer needs them.
    std::vector<std::string> support;
    /// Each holds the kernels of one target, whose name stands at the `*`.
    std::vector<std::string> device_wheels;
    /// The vendors' libraries that wheels bring along, by their names without `lib` and version.
    std::vector<std::string> vendors_libraries;
};

struct Catalogue {
    TorchSet torch_set;
    std::vector<Vendor> vendors;
    std::vector<Architecture> architectures;
    /// Best first.
    std::vector<Index> indexes;
    std::vector<ExtraKernels> extra_kernels;
    std::vector<Bridge> bridges;
    std::vector<DefaultBuild> default_builds;
    std::vector<Pairing> pairings;
    std::vector<Rule> rules;
    std::vector<VariantGroup> variant_groups;
    std::vector<Substitute> substitutes;
    std::vector<Signature> signatures;
    std::vector<ImportProbe> probes;
    std::vector<GenericTarget> generic_targets;
    std::vector<ToolkitLibrary> toolkit_libraries;
    std::vector<GpuUse> gpu_uses;
    std::vector<KnownBound> bounds;
    std::vector<Provider> providers;
    std::vector<Alias> aliases;
    RepositoryFacts repositories;
    std::vector<DriverFloor> driver_floors;
    std::vector<LinuxFamily> linux_families;
    std::vector<SystemLibrary> system_libraries;
    std::vector<Tuning> tunings;
    std::vector<Extension> extensions;
    std::vector<BuildVariables> build_variables;
    BuildFacts builds;
    Trimmings trimmings;
    std::vector<VendorPackage> vendor_packages;
    /// The hosts of `pythons`, in the order to try.
    std::vector<std::string> python_hosts;
    std::vector<PythonBuild> pythons;

    /// Parsed on the first call.
    static const Catalogue& builtin();

    /// An error names `origin` and the line at fault.
    static base::Result<Catalogue> parse(std::string_view text, std::string_view origin);

    [[nodiscard]] const Vendor* vendor(std::string_view name) const;
    [[nodiscard]] const Vendor* vendor_for(std::optional<Runtime> runtime) const;
    [[nodiscard]] const Architecture* architecture(std::string_view name) const;
    [[nodiscard]] const Architecture* architecture_by_pci(std::string_view vendor, std::uint16_t device) const;
    [[nodiscard]] const VariantGroup* group_of(const spec::PackageName& name) const;
    [[nodiscard]] const ImportProbe* probe_for(const spec::PackageName& name) const;
    /// What all the entries for that release say together.
    [[nodiscard]] GpuUse gpu_use_of(const spec::PackageName& name, const spec::Version& version) const;
    /// Of the top-level module that `module` lies in.
    [[nodiscard]] const Provider* provider_of(std::string_view module) const;
    /// For a module, or with `name` for that name in it.
    [[nodiscard]] const Alias* alias_for(std::string_view module, std::string_view name = {}) const;
    [[nodiscard]] const Extension* extension(const spec::PackageName& name) const;
    /// The first signature that `error_text` contains.
    [[nodiscard]] const Signature* diagnose(std::string_view error_text) const;
    /// The packages that import `name` when it is present.
    [[nodiscard]] std::vector<spec::PackageName> optional_importers(const spec::PackageName& name) const;
    [[nodiscard]] std::vector<const Rule*> rules_for(const spec::PackageName& name, const spec::Version& version,
                                                     const Situation& situation) const;
    /// The first of those that refuses or avoids it; null if there is none.
    [[nodiscard]] const Rule* fault_of(const spec::PackageName& name, const spec::Version& version,
                                       const Situation& situation) const;

    /// All that the situation's torch needs of other packages.
    [[nodiscard]] std::vector<Partner> partners(const Situation& situation) const;

    [[nodiscard]] bool is_exclusive(const spec::PackageName& name) const;
    [[nodiscard]] bool is_companion(const spec::PackageName& name) const;
    [[nodiscard]] bool is_support(const spec::PackageName& name) const;
    [[nodiscard]] bool is_built_with_torch(const spec::PackageName& name) const;
    /// Whether some torch limits its version.
    [[nodiscard]] bool is_paired(const spec::PackageName& name) const;
    /// The architecture whose kernels `name` holds, if it is a device wheel.
    [[nodiscard]] std::optional<std::string> device_wheel_target(const spec::PackageName& name) const;
    /// The toolkit of a torch: from its local version, else what the default index builds it with.
    [[nodiscard]] Toolkit toolkit_of(const spec::Version& torch, spec::Os system) const;
};

/// Whether `name` fits `pattern`, in which one `*` stands for any text.
bool matches(std::string_view pattern, std::string_view name);
bool matches_any(const std::vector<std::string>& patterns, std::string_view name);
std::string_view system_title(spec::Os system);

} // namespace rwheel::catalogue
