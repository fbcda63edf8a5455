#pragma once

#include "base/fs/path.h"
#include "catalogue/catalogue.h"
#include "gpu/detect/readings.h"
#include "gpu/fault.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::gpu {

struct Device {
    std::string name;
    /// The name of a vendor in the catalogue.
    std::string vendor;
    /// Such as "gfx1100" or "sm_86"; empty if it is not known.
    std::string target;
    /// Its PCI address, such as "0000:03:00.0", where known.
    std::string address;
    std::string uuid;
    std::optional<std::uint16_t> pci_id;
    /// Whether its vendor's runtime has told its place among the vendor's devices.
    bool is_numbered = false;
    /// False if only the bus shows it, as in a container that was not given it.
    bool is_reachable = true;
    /// Switched off in Windows's Device Manager.
    bool is_disabled = false;
    /// It runs on Windows's own display driver, and not on its maker's.
    bool has_basic_driver = false;
    /// The version of AMD's driver for Windows.
    std::optional<catalogue::DriverVersion> adrenalin;
    /// The target that a variable makes its runtime take it for; empty if there is none.
    std::string acts_as;
    /// The variable that hides it from programs, such as "HIP_VISIBLE_DEVICES".
    std::string hidden_by;
    /// Whether builds are chosen for it.
    bool selected = false;
    /// Why it is not selected, or what is odd about its selection; often empty.
    std::string reason;

    /// One of which only the target is known, named after the products that have it.
    static Device of(const catalogue::Catalogue& catalogue, const std::string& vendor, const std::string& target);

    /// The target whose kernels it runs.
    [[nodiscard]] const std::string& effective_target() const { return acts_as.empty() ? target : acts_as; }
    /// The name, with the target.
    [[nodiscard]] std::string to_string() const;
};

struct Machine {
    std::vector<Device> devices;
    std::optional<catalogue::DriverVersion> nvidia_driver;
    /// Whether that is the user's word, which also holds for cards that are elsewhere.
    bool driver_is_given = false;
    /// What is in a GPU's way whatever is installed.
    std::vector<Fault> faults;
    /// What it was detected from.
    std::shared_ptr<Readings> readings;

    [[nodiscard]] std::vector<Device> selected() const;
    [[nodiscard]] bool has_any(const std::vector<std::string>& targets) const;
    /// The faults that are worth telling before anything has failed, each with its remedy.
    [[nodiscard]] std::vector<std::string> warnings() const;
};

struct DetectOptions {
    /// Read `/sys`, `/proc` and `/dev` below this folder, and probe nothing else.
    std::optional<base::Path> sysroot;
    /// Read this, and nothing of the machine itself.
    std::optional<ReportedMachine> report;
    std::optional<catalogue::DriverVersion> nvidia_driver;
    /// The system that the devices will be used under, which decides what their variables mean.
    spec::Os system = spec::Os::Linux;
    /// Whether drivers may be asked, which takes far longer than reading files.
    bool ask_drivers = true;
};

/// This machine's GPUs, with the ones that `auto` would use selected. A driver is only ever called in a child
/// process with a time limit, so that its crash or hang costs no more than its answer.
Machine detect_machine(const catalogue::Catalogue& catalogue, const DetectOptions& options);
/// What that would read from.
std::shared_ptr<Readings> readings_for(const DetectOptions& options);

/// On Windows that child is rwheel itself, with this hidden subcommand, which must print `query_drivers()` and exit.
/// Elsewhere it is the driver's own program, and rwheel has nothing to print.
inline constexpr std::string_view driver_query_command = "query-gpu-drivers";
std::string query_drivers();

} // namespace rwheel::gpu
