#include "env/verify/gpu_users.h"

#include "base/lists.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "gpu/hardware.h"
#include "gpu/system_faults.h"

#include <algorithm>

namespace rwheel::env {
namespace {

using catalogue::ToolkitLibrary;

std::string_view file_name_of(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

bool requires_package(const Distribution& distribution, const spec::PackageName& name) {
    return std::ranges::any_of(distribution.metadata.requirements, [&](const spec::Requirement& it) {
        return it.name == name && it.marker.extras_named().empty();
    });
}

/// Finds the toolkit's libraries, and words what is missing.
class LibraryFinder {
public:
    LibraryFinder(const catalogue::Catalogue& catalogue, const Installed& installed, catalogue::Situation torch,
                  const gpu::Machine& machine, catalogue::Runtime runtime)
        : catalogue_(catalogue), installed_(installed), machine_(machine), torch_(std::move(torch)),
          wanted_{.runtime = runtime, .system = machine.readings->system()} {}

    std::optional<Diagnosis> diagnose(const Distribution& user, const wheel::GpuCode& own) {
        const catalogue::GpuUse use = catalogue_.gpu_use_of(user.name(), user.version());
        const auto is_found = [&](const std::string& file) {
            if (use.follows_torch && torch_.toolkit) {
                return comes_with_torch(file);
            }
            if (comes_with_torch(file) || gpu::system_has_library(catalogue_, machine_, file)) {
                return true;
            }
            const Distribution* holder = holder_of(file).first;
            return holder != nullptr && (holder == &user || holder->name() == torch_name() || use.finds_libraries ||
                                         requires_package(user, holder->name()) || runtime_finds_it());
        };
        const std::vector<std::string> missing = gpu::missing_libraries(catalogue_, use, own, wanted_, is_found);
        return missing.empty() ? std::nullopt : std::optional(describe(missing, use));
    }

private:
    /// AMD's packages are loaded by their own start code, where NVIDIA's only lie in a folder.
    [[nodiscard]] bool runtime_finds_it() const { return wanted_.runtime == catalogue::Runtime::Rocm; }

    [[nodiscard]] bool comes_with_torch(const std::string& file) const {
        return std::ranges::any_of(catalogue_.toolkit_libraries, [&](const ToolkitLibrary& it) {
            const bool is_unknown_toolkit = !torch_.toolkit && base::has(it.with_torch.runtimes, torch_.runtime);
            return torch_.torch && base::has(it.files, file) && (is_unknown_toolkit || it.with_torch.holds(torch_));
        });
    }

    /// The distribution that has it, and its folder; null if there is none.
    std::pair<const Distribution*, base::Path> holder_of(const std::string& file) {
        if (!files_) {
            files_.emplace();
            for (const Distribution& distribution : installed_.distributions) {
                for (const wheel::RecordEntry& row : distribution.files()) {
                    if (gpu::is_vendors_library(catalogue_, row.path)) {
                        files_->try_emplace(std::string(file_name_of(row.path)), &distribution,
                                            (distribution.site() / base::to_path(row.path)).parent_path());
                    }
                }
            }
        }
        const auto found = files_->find(file);
        return found == files_->end() ? std::pair<const Distribution*, base::Path>() : found->second;
    }

    /// Of the toolkit that has most of `missing`, as some keep their name from one to the next.
    [[nodiscard]] const ToolkitLibrary& entry_for(const std::string& file,
                                                  const std::vector<std::string>& missing) const {
        const auto merit = [&](const ToolkitLibrary& entry) {
            const auto is_beside = [&](const ToolkitLibrary& it) {
                return it.toolkit == entry.toolkit && std::ranges::find_first_of(it.files, missing) != it.files.end();
            };
            return std::pair(base::has(entry.files, file),
                             std::ranges::count_if(catalogue_.toolkit_libraries, is_beside));
        };
        return *std::ranges::max_element(catalogue_.toolkit_libraries, {}, merit);
    }

    Diagnosis describe(const std::vector<std::string>& missing, const catalogue::GpuUse& use) {
        std::vector<std::string> packages;
        std::vector<std::string> folders;
        bool is_installed = true;
        for (const std::string& file : missing) {
            const auto& [holder, folder] = holder_of(file);
            const auto& package = entry_for(file, missing).package;
            is_installed = is_installed && holder != nullptr;
            if (holder != nullptr) {
                base::add_once(folders, base::to_text(folder));
            } else if (package) {
                base::add_once(packages, package->to_string());
            }
        }
        const std::string& toolkit = entry_for(missing.front(), missing).toolkit;
        const std::string variable = gpu::library_path_variable(machine_);
        Diagnosis diagnosis{.kind = Diagnosis::Kind::Lacking,
                            .error =
                                fmt::format("cannot use the GPU without {}, of {}, which {}", base::join(missing, ", "),
                                            toolkit, is_installed ? "it does not find" : "nothing here supplies")};
        if (!is_installed && torch_.runtime == wanted_.runtime && torch_.toolkit) {
            diagnosis.cause = fmt::format("torch {} brings {} {}", *torch_.torch, runtime_title(torch_.runtime),
                                          torch_.toolkit->series());
        }
        diagnosis.remedy =
            is_installed
                ? fmt::format("add {} to {} where you start the program", base::join(folders, " and "), variable)
            : packages.empty()
                ? fmt::format("install {} on the system, or a torch that is built for it", toolkit)
                : fmt::format(
                      "run `rwheel install {}`{}", base::join(packages, " "),
                      use.finds_libraries ? "" : fmt::format(", which then names the folders to add to {}", variable));
        diagnosis.remedy = use.remedy.empty() ? diagnosis.remedy : use.remedy;
        if (const auto needed = driver_for(entry_for(missing.front(), missing));
            needed && machine_.nvidia_driver && *machine_.nvidia_driver < *needed) {
            diagnosis.cause =
                fmt::format("{} needs driver {} or later, and this is {}", toolkit, *needed, *machine_.nvidia_driver);
            diagnosis.remedy = "update the driver, or take a release that is built for an older toolkit";
        }
        return diagnosis;
    }

    /// That of the first index with builds for the library's toolkit.
    [[nodiscard]] std::optional<catalogue::DriverVersion> driver_for(const ToolkitLibrary& library) const {
        for (const catalogue::Index& index : catalogue_.indexes) {
            const auto toolkit =
                index.toolkits.empty() ? std::nullopt : catalogue::Toolkit::parse(index.toolkits.front());
            if (toolkit && toolkit->version && toolkit->runtime == wanted_.runtime &&
                library.with_torch.toolkit.contains(*toolkit->version)) {
                return wanted_.system == spec::Os::Windows ? index.windows_driver : index.linux_driver;
            }
        }
        return std::nullopt;
    }

    const catalogue::Catalogue& catalogue_;
    const Installed& installed_;
    const gpu::Machine& machine_;
    catalogue::Situation torch_;
    catalogue::Situation wanted_;
    std::optional<std::map<std::string, std::pair<const Distribution*, base::Path>>> files_;
};

bool may_use_gpu(const catalogue::Catalogue& catalogue, const Distribution& distribution, const wheel::GpuCode& own) {
    const auto is_vendors = [&](const std::string& it) { return gpu::is_vendors_library(catalogue, it); };
    return !catalogue.gpu_use_of(distribution.name(), distribution.version()).loads.empty() ||
           std::ranges::any_of(own, [&](const wheel::Binary& it) {
               return !it.kernels.empty() || std::ranges::any_of(it.imports, is_vendors) ||
                      std::ranges::any_of(it.mentions, is_vendors);
           });
}

} // namespace

wheel::GpuCode own_code_of(const catalogue::Catalogue& catalogue, const Distribution& distribution,
                           const CodeByName& stored) {
    const auto known = stored.find(distribution.name());
    std::vector<std::string> paths;
    if (known == stored.end()) {
        std::ranges::transform(distribution.files(), std::back_inserter(paths), &wheel::RecordEntry::path);
    }
    const std::string packs = distribution.name().escaped() + "/.kpack/";
    if (catalogue.is_built_with_torch(distribution.name())) {
        for (const base::DirectoryEntry& it : base::list_directory(distribution.site() / base::to_path(packs))) {
            base::add_once(paths, packs + it.name);
        }
    }
    const catalogue::GpuUse use = catalogue.gpu_use_of(distribution.name(), distribution.version());
    // What a vendor's own package holds is all its own.
    const bool is_vendors = catalogue.is_support(distribution.name());
    std::erase_if(paths, [&](const std::string& it) { return !is_vendors && !gpu::is_own_file(catalogue, use, it); });
    wheel::GpuCode code = wheel::read_gpu_code(distribution.site(), paths);
    if (known != stored.end()) {
        std::ranges::copy(known->second, std::back_inserter(code));
    }
    return is_vendors ? code : gpu::own_code(catalogue, use, std::move(code));
}

std::vector<Finding> examine_gpu_code(const catalogue::Catalogue& catalogue, const Installed& installed,
                                      const Names& names, const CodeByName& stored, const GpuTarget& gpu,
                                      const MachineSource& machine) {
    std::vector<std::pair<const Distribution*, wheel::GpuCode>> users;
    for (const Distribution& it : installed.distributions) {
        if (gpu.cards && names.contains(it.name()) && gpu::answers_for_kernels(catalogue, it.name(), it.version())) {
            users.push_back({&it, {}});
        }
    }
    base::parallel_for(users.size(),
                       [&](std::size_t i) { users[i].second = own_code_of(catalogue, *users[i].first, stored); });
    std::erase_if(users, [&](const auto& it) { return !may_use_gpu(catalogue, *it.first, it.second); });
    const std::vector<std::string> cards = users.empty() ? std::vector<std::string>() : gpu.cards();
    const auto runtime = cards.empty() ? std::nullopt : gpu::runtime_of_target(catalogue, cards.front());
    if (!runtime) {
        return {};
    }

    LibraryFinder finder(catalogue, installed, gpu.build, machine(), *runtime);
    std::vector<Finding> findings;
    for (const auto& [user, own] : users) {
        const bool is_of_torch = catalogue.is_exclusive(user->name());
        // That torch is for another GPU has been said, and says it all.
        if (gpu.build.torch && gpu.build.runtime != runtime && (is_of_torch || requires_package(*user, torch_name()))) {
            continue;
        }
        Finding finding{Check::Kind::Code, user->name(), user->version().to_string(), {}, {}, Blame{user->name()}};
        const gpu::KernelFit fit = gpu::KernelFit::of(
            catalogue, gpu::for_torch(catalogue.gpu_use_of(user->name(), user->version()), gpu.build, own), cards);
        if (fit.lacks_kernels()) {
            finding.diagnosis.error = fit.text;
            finding.is_for_other_vendor = fit.kind == gpu::KernelFit::Kind::OtherVendor;
            findings.push_back(std::move(finding));
        } else if (auto lack = is_of_torch ? std::nullopt : finder.diagnose(*user, own)) {
            finding.kind = Check::Kind::Libraries;
            finding.diagnosis = std::move(*lack);
            findings.push_back(std::move(finding));
        }
    }
    return findings;
}

std::vector<Check> calls_on_gpu(const catalogue::Catalogue& catalogue, const Installed& installed, const Names& names,
                                catalogue::Runtime runtime) {
    std::vector<Check> checks;
    for (const spec::PackageName& name : names) {
        const Distribution* it = installed.find(name);
        const auto use =
            it != nullptr && !it->satisfied_by ? catalogue.gpu_use_of(name, it->version()) : catalogue::GpuUse();
        if (!use.calls.empty() && base::has(use.runtimes, runtime)) {
            // As in a program, torch comes first, and loads the toolkit's libraries.
            checks.push_back({.distribution = name, .statements = use.calls});
            if (installed.find(torch_name()) != nullptr) {
                checks.back().modules = {"torch"};
            }
        }
    }
    return checks;
}

} // namespace rwheel::env
