#include "gpu/system_faults.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/detect/questions.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

using Libraries = std::vector<const SystemLibrary*>;

/// Null if the catalogue does not know it.
const LinuxFamily* linux_family_of(const Catalogue& catalogue, Readings& readings) {
    const std::string ids = readings.file("etc/os-release", [](std::string_view text) {
        auto lines = base::split_lines(text);
        std::erase_if(lines,
                      [](std::string_view it) { return !it.starts_with("ID") && !it.starts_with("VERSION_ID"); });
        return base::join(lines, "\n");
    });
    const std::string spaced = base::replace_all(base::replace_all(ids, "=", " "), "\"", " ");
    const auto words = base::split_words(spaced);
    const auto found = std::ranges::find_if(catalogue.linux_families, [&](const LinuxFamily& family) {
        return std::ranges::find_first_of(family.ids, words) != family.ids.end();
    });
    return found == catalogue.linux_families.end() ? nullptr : &*found;
}

std::string how_to_install(const Catalogue& catalogue, Readings& readings, const Libraries& libraries) {
    const LinuxFamily* own = linux_family_of(catalogue, readings);
    const LinuxFamily& family = own != nullptr ? *own : catalogue.linux_families.front();
    std::vector<std::string> packages;
    for (const SystemLibrary* library : libraries) {
        base::add_once(packages, library->packages.at(family.name));
    }
    return own != nullptr ? fmt::format("run `{} {}`", family.install, base::join(packages, " "))
                          : fmt::format("install what {} calls {}", family.name, base::join(packages, " and "));
}

/// Those that the catalogue knows. Empty if the loader has no cache.
std::string libraries_in_cache(const Catalogue& catalogue, Readings& readings) {
    return readings.file("etc/ld.so.cache", [&](std::string_view cache) {
        std::vector<std::string> names;
        std::ranges::transform(catalogue.system_libraries, std::back_inserter(names), &SystemLibrary::file);
        for (const ToolkitLibrary& library : catalogue.toolkit_libraries) {
            base::add_each_once(names, library.files);
        }
        std::erase_if(names, [&](const std::string& it) { return !base::contains(cache, it); });
        return "known: " + base::join(names, " ");
    });
}

class SystemExaminer {
public:
    SystemExaminer(const Catalogue& catalogue, const Machine& machine, Situation build)
        : catalogue_(catalogue), machine_(machine), readings_(*machine.readings), build_(std::move(build)) {}

    std::vector<Fault> run() {
        faults_ = machine_.faults;
        excuse_override();
        if (readings_.system() == spec::Os::Windows) {
            check_adrenalin();
            check_windows();
        } else {
            check_kernel();
            check_wsl();
            check_libraries();
        }
        std::ranges::stable_sort(faults_, {}, &Fault::weight);
        return std::move(faults_);
    }

private:
    using Weight = Fault::Weight;

    void add(std::string kind, Weight weight, std::string text, std::string remedy) {
        faults_.push_back({std::move(kind), weight, build_.runtime, std::move(text), std::move(remedy)});
    }

    void excuse_override() {
        if (!build_.drops_override) {
            return;
        }
        const std::string& name = catalogue_.vendor_for(build_.runtime)->target_variable;
        std::erase_if(faults_,
                      [&](const Fault& it) { return it.kind == "leftover-override" && it.text.starts_with(name); });
        add("leftover-override", Weight::Advice,
            fmt::format("{}={} asks for kernels that torch lacks, so this environment drops it as torch loads", name,
                        readings_.variable(name).value_or("")),
            "");
    }

    /// AMD's newer runtime packages bring it along.
    [[nodiscard]] bool build_has_bridge() const {
        const auto is_bridge = [](const base::DirectoryEntry& it) { return it.name.starts_with("librocdxg.so"); };
        return !build_.site.empty() &&
               std::ranges::any_of(base::list_directory(base::to_path(build_.site) / "_rocm_sdk_core/lib"), is_bridge);
    }

    [[nodiscard]] std::optional<DriverVersion> floor_of(std::optional<DriverVersion> DriverFloor::* part) const {
        std::optional<DriverVersion> highest;
        for (const DriverFloor& floor : catalogue_.driver_floors) {
            highest = floor.when.holds(build_) && floor.*part > highest ? floor.*part : highest;
        }
        return highest;
    }

    /// AMD names the driver that it supports, which is no proof that an older one fails.
    void check_adrenalin() {
        const auto needed = floor_of(&DriverFloor::adrenalin);
        for (const Device& device : machine_.selected()) {
            if (needed && device.adrenalin && *device.adrenalin < *needed) {
                add("old-driver", Weight::Risk,
                    fmt::format("{} has Adrenalin {}, and {} needs {} or later", device, *device.adrenalin,
                                build_.torch ? "this torch" : "a current torch", *needed),
                    fmt::format("install it from {} and restart the computer",
                                catalogue_.vendor(device.vendor)->driver_page));
            }
        }
    }

    void check_windows() {
        const base::Json settings = readings_.answer(questions::windows);
        const auto add_known = [&](std::string kind, Weight weight, std::string text, std::string_view error) {
            const Signature* known = catalogue_.diagnose(error);
            add(std::move(kind), weight, std::move(text), known != nullptr ? known->remedy : "");
        };
        const auto runtime = DriverVersion::parse(base::replace_all(settings["visual_cpp"].text(), "v", ""));
        if (const auto missing = settings["missing_dlls"].texts(); !missing.empty()) {
            add_known(
                "visual-cpp", Weight::Obstacle,
                fmt::format("the Visual C++ runtime is not installed: Windows lacks {}", base::join(missing, " and ")),
                "[WinError 126]");
        } else if (runtime && *runtime < floor_of(&DriverFloor::visual_cpp)) {
            add_known("visual-cpp", Weight::Risk,
                      fmt::format("the Visual C++ runtime is {}, and torch needs {} or later", *runtime,
                                  floor_of(&DriverFloor::visual_cpp).value_or(*runtime)),
                      "[WinError 1114]");
        }
        if (settings["smart_app_control"].boolean()) {
            add_known("smart-app-control", Weight::Advice, "Smart App Control is on, and may block torch's DLLs",
                      "[WinError 4551]");
        }
        if (settings["paging_is_off"].boolean()) {
            add_known("paging-file", Weight::Advice, "the paging file is switched off, so torch may fail to load",
                      "[WinError 1455]");
        }
    }

    /// Distributions patch older kernels, so the number alone proves nothing.
    void check_kernel() {
        const std::string release = readings_.file("proc/sys/kernel/osrelease", [](std::string_view text) {
            return std::string(text.substr(0, text.find_first_not_of("0123456789.")));
        });
        const auto kernel = DriverVersion::parse(release);
        const auto needed = floor_of(&DriverFloor::kernel);
        if (kernel && needed && *kernel < *needed && !readings_.is_wsl()) {
            add("old-driver", Weight::Risk,
                fmt::format("{} needs Linux {} or later, or its patches, and this is {}",
                            base::join(build_.targets, ", "), *needed, *kernel),
                "install a newer kernel, and restart the computer");
        }
    }

    void check_wsl() {
        if (!readings_.is_wsl()) {
            return;
        }
        const std::string detection = "HSA_ENABLE_DXG_DETECTION";
        const bool detects = readings_.variable(detection) == "1";
        const bool has_bridge =
            readings_.exists("opt/rocm/lib/librocdxg.so") || readings_.exists("opt/rocm/lib/librocdxg.so.1");
        if (build_.runtime != Runtime::Rocm) {
            return;
        }
        if (!has_bridge && !build_has_bridge()) {
            const bool is_known = !build_.site.empty();
            add("wsl", is_known ? Weight::Obstacle : Weight::Advice,
                fmt::format("ROCm reaches a GPU under WSL2 through librocdxg.so, which /opt/rocm/lib lacks, and {}",
                            is_known ? "this torch does not bring" : "only newer builds of torch bring"),
                "download the rocdxg-roct package from https://github.com/ROCm/librocdxg/releases and run `sudo "
                "apt-get install ./rocdxg-roct_*.deb`");
        }
        if (!detects && build_.toolkit < spec::Version::parse("7.13").value()) {
            add("wsl", Weight::Obstacle,
                fmt::format("before 7.13, ROCm finds a GPU under WSL2 only with {}=1", detection),
                fmt::format("add `export {}=1` to your shell's profile", detection));
        }
    }

    void check_libraries() {
        const std::string present = libraries_in_cache(catalogue_, readings_);
        linux_family_of(catalogue_, readings_);
        Libraries missing;
        std::vector<std::string> files;
        for (const SystemLibrary& library : catalogue_.system_libraries) {
            if (!present.empty() && base::has(library.runtimes, build_.runtime) &&
                !base::contains(present, library.file)) {
                missing.push_back(&library);
                files.push_back(library.file);
            }
        }
        if (!missing.empty()) {
            add("system-library", Weight::Obstacle,
                fmt::format("torch for {} needs {}, which this system lacks", runtime_title(build_.runtime),
                            base::join(files, " and ")),
                how_to_install(catalogue_, readings_, missing));
        }
    }

    const Catalogue& catalogue_;
    const Machine& machine_;
    Readings& readings_;
    Situation build_;
    std::vector<Fault> faults_;
};

} // namespace

std::vector<Fault> faults_for(const Catalogue& catalogue, const Machine& machine, Situation build) {
    build.toolkit = build.toolkit.value_or(spec::Version::parse("9999").value());
    build.system = machine.readings->system();
    return SystemExaminer(catalogue, machine, std::move(build)).run();
}

std::string library_path_variable(const Machine& machine) {
    return machine.readings->system() == spec::Os::Windows ? "PATH" : "LD_LIBRARY_PATH";
}

std::vector<base::Path> library_path(const Machine& machine) {
    // Not through the readings, since a report must not hold the user's folders.
    const std::string list = base::variable(library_path_variable(machine)).value_or("");
    std::vector<base::Path> folders;
    for (const std::string_view folder : base::split(list, base::path_list_separator())) {
        if (!folder.empty()) {
            folders.push_back(base::to_path(folder));
        }
    }
    return folders;
}

bool system_has_library(const Catalogue& catalogue, const Machine& machine, const std::string& file) {
    Readings& readings = *machine.readings;
    const auto is_in = [&](const base::Path& folder) {
        bool is_there = false;
        base::try_on_disk([&] { is_there = base::exists(folder / file); });
        return is_there;
    };
    return std::ranges::any_of(library_path(machine), is_in) ||
           (readings.system() != spec::Os::Windows &&
            (base::contains(libraries_in_cache(catalogue, readings), file) ||
             readings.exists("usr/local/cuda/lib64/" + file) || readings.exists("opt/rocm/lib/" + file)));
}

std::string remedy_for_libraries(const Catalogue& catalogue, const Machine& machine, std::string_view error_text) {
    Libraries named;
    for (const SystemLibrary& library : catalogue.system_libraries) {
        if (base::contains(error_text, library.file + ": cannot open")) {
            named.push_back(&library);
        }
    }
    return named.empty() ? "" : how_to_install(catalogue, *machine.readings, named);
}

} // namespace rwheel::gpu
