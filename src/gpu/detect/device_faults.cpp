#include "gpu/detect/device_faults.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/detect/selection.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

using Weight = Fault::Weight;

std::string how_to_unset(const std::string& name, spec::Os system) {
    if (system == spec::Os::Windows) {
        return fmt::format("run `reg delete HKCU\\Environment /v {} /f`, take it out of your launcher's settings and "
                           "script, and sign in again",
                           name);
    }
    return fmt::format("run `unset {}`, and take it out of your shell's profile and your launcher's script", name);
}

class DeviceExaminer {
public:
    DeviceExaminer(const Catalogue& catalogue, const Machine& machine, spec::Os system)
        : catalogue_(catalogue), machine_(machine), readings_(*machine.readings), system_(system) {}

    std::vector<Fault> run() {
        check_masks();
        const std::vector<Device> selected = machine_.selected();
        for (const Device& device : selected) {
            if (readings_.system() == spec::Os::Windows) {
                check_adapter(device);
            } else if (!readings_.is_wsl()) {
                check_driver(device);
            }
            check_override(device);
        }
        if (selected.size() > 1 && selected.front().is_numbered) {
            check_iommu(selected.front());
        }
        return std::move(faults_);
    }

private:
    void add(const Device& device, std::string kind, Weight weight, std::string text, std::string remedy) {
        if (std::ranges::count(faults_, text, &Fault::text) == 0) {
            faults_.push_back({std::move(kind), weight, vendor_of(device).runtime, std::move(text), std::move(remedy)});
        }
    }

    [[nodiscard]] const Vendor& vendor_of(const Device& device) const { return *catalogue_.vendor(device.vendor); }

    [[nodiscard]] std::optional<std::string> variable(const Device& device, const std::string& name) const {
        return vendor_of(device).reads(name, system_) ? readings_.variable(name) : std::nullopt;
    }

    bool is_container() { return readings_.exists(".dockerenv") || readings_.exists("run/.containerenv"); }

    void check_masks() {
        Machine unmasked{.devices = machine_.devices, .nvidia_driver = machine_.nvidia_driver};
        for (Device& device : unmasked.devices) {
            device.hidden_by.clear();
        }
        select_devices(catalogue_, unmasked, system_, [](std::string_view) { return std::optional<std::string>(); });
        std::vector<const Device*> best;
        for (std::size_t i = 0; i < machine_.devices.size(); ++i) {
            if (unmasked.devices[i].selected) {
                best.push_back(&machine_.devices[i]);
            }
        }
        const bool hides_all = std::ranges::none_of(best, &std::string::empty, &Device::hidden_by);
        for (const Device* device : best) {
            for (const std::string& name : vendor_of(*device).masks_on(system_)) {
                const auto value = readings_.variable(name);
                if (value && (!hides_all || device->hidden_by == name)) {
                    add(*device, "leftover-mask", hides_all ? Weight::Obstacle : Weight::Clue,
                        fmt::format("{}={} {} {}", name, *value, hides_all ? "hides" : "may hide", *device),
                        how_to_unset(name, system_));
                }
            }
        }
    }

    void check_override(const Device& device) {
        const Vendor& vendor = vendor_of(device);
        for (const HarmfulVariable& harmful : vendor.harmful_variables) {
            if (!variable(device, harmful.name).value_or("").empty()) {
                add(device, "leftover-override", Weight::Risk, fmt::format("{} {}", harmful.name, harmful.reason),
                    how_to_unset(harmful.name, system_));
            }
        }
        const std::string& name = vendor.target_variable;
        const std::string value = variable(device, name).value_or("");
        if (const std::string other = target_of_override(value); !other.empty() && !can_act_as(device.target, other)) {
            add(device, "leftover-override", Weight::Obstacle,
                fmt::format("{} makes {} run the kernels of {}, which is of another generation", name, device.target,
                            other),
                how_to_unset(name, system_));
        } else if (device.acts_as.empty() || device.target.empty()) {
            if (!value.empty()) {
                add(device, "leftover-override", Weight::Clue, fmt::format("{}={} is set", name, value),
                    how_to_unset(name, system_));
            }
        } else if (is_served(catalogue_, {vendor.runtime, {device.target}}, system_)) {
            add(device, "leftover-override", Weight::Risk,
                fmt::format("{} makes {} run the kernels of {}, though current builds have its own", name,
                            device.target, device.acts_as),
                fmt::format("for those, run `rwheel install torch --gpu {}`, and then unset the variable",
                            device.target));
        }
    }

    void check_adapter(const Device& device) {
        if (device.is_disabled) {
            add(device, "disabled", Weight::Obstacle, fmt::format("{} is disabled", device),
                "enable it in Device Manager, under Display adapters");
        } else if (device.has_basic_driver) {
            add(device, "no-driver", Weight::Obstacle, fmt::format("{} runs on Windows's basic display driver", device),
                install_driver(device));
        }
    }

    [[nodiscard]] std::string install_driver(const Device& device) const {
        const Vendor& vendor = vendor_of(device);
        return fmt::format("install {}'s driver{}{} and restart the computer", vendor.title,
                           vendor.driver_page.empty() ? "" : " from ", vendor.driver_page);
    }

    void check_driver(const Device& device) {
        if (device.vendor == "amd") {
            check_amdgpu(device);
        } else if (device.vendor == "nvidia") {
            check_nvidia(device);
        } else {
            check_render_nodes(device);
        }
    }

    void check_amdgpu(const Device& device) {
        const bool has_kfd = readings_.exists("dev/kfd");
        if (has_kfd && !readings_.may_open("dev/kfd")) {
            deny(device, "dev/kfd");
        } else if (!has_kfd && (device.is_numbered || (is_container() && readings_.exists("sys/module/amdgpu")))) {
            add(device, "container", Weight::Obstacle, "/dev/kfd is missing, so ROCm will see no GPU",
                "start the container with `--device /dev/kfd --device /dev/dri`");
        } else if (!has_kfd) {
            const std::string barred = what_bars("amdgpu");
            add(device, "no-driver", Weight::Obstacle,
                fmt::format("the amdgpu driver is not loaded{}, so ROCm cannot reach {}",
                            barred.empty() ? "" : fmt::format(", as {} bars it", barred), device),
                barred.empty() ? "run `sudo modprobe amdgpu`; if that fails, install a newer kernel and its firmware"
                               : "take that out, and restart the computer");
        } else if (!device.is_numbered) {
            add(device, "no-driver", Weight::Risk, fmt::format("the amdgpu driver does not offer {} to ROCm", device),
                is_container() ? "start the container with `--device /dev/kfd --device /dev/dri`"
                               : "install a newer kernel and its firmware; `sudo dmesg | grep amdgpu` tells why");
        } else {
            check_render_nodes(device);
        }
    }

    void check_nvidia(const Device& device) {
        if (is_container() && !readings_.exists("dev/nvidiactl")) {
            add(device, "container", Weight::Obstacle, "/dev/nvidiactl is missing, so CUDA will see no GPU",
                "start the container with `--gpus all`, which needs NVIDIA's Container Toolkit on the host");
        } else if (!machine_.nvidia_driver) {
            add(device, "no-driver", Weight::Obstacle,
                fmt::format("NVIDIA's driver is not loaded, so CUDA cannot reach {}", device),
                "install your distribution's package of NVIDIA's driver, and restart the computer");
        } else if (!readings_.may_open("dev/nvidiactl")) {
            deny(device, "dev/nvidiactl");
        }
    }

    void check_render_nodes(const Device& device) {
        std::vector<std::string> nodes;
        for (const std::string& name : readings_.names_in("dev/dri")) {
            if (name.starts_with("renderD")) {
                nodes.push_back("dev/dri/" + name);
            }
        }
        if (nodes.empty() && is_container()) {
            add(device, "container", Weight::Obstacle,
                fmt::format("/dev/dri is missing, so {} is out of reach", device),
                fmt::format("start the container with `{}--device /dev/dri`",
                            device.is_numbered ? "--device /dev/kfd " : ""));
        } else if (!nodes.empty() &&
                   std::ranges::none_of(nodes, [&](const std::string& node) { return readings_.may_open(node); })) {
            deny(device, nodes.front());
        }
    }

    void deny(const Device& device, const std::string& file) {
        add(device, "no-access", Weight::Obstacle, fmt::format("you may not open /{}, so torch will see no GPU", file),
            is_container() ? fmt::format("start the container with `--group-add $(stat -c %g /{})`", file)
                           : "run `sudo usermod -aG render,video $USER`, and log in again");
    }

    /// The only words of the kernel's command line that bear on a GPU; others name disks and hosts.
    std::string kernel_options() {
        return readings_.file("proc/cmdline", [](std::string_view text) {
            auto words = base::split_words(text);
            std::erase_if(words, [](std::string_view it) {
                return it != "nomodeset" && !base::contains(it, "iommu") && !base::contains(it, "amdgpu");
            });
            return base::join(words, " ");
        });
    }

    /// What keeps a kernel module from loading; empty if nothing is known to.
    std::string what_bars(const std::string& module) {
        const std::string options = kernel_options();
        for (const std::string_view word : base::split_words(options)) {
            if (word == "nomodeset" || (base::contains(word, "blacklist=") && base::contains(word, module))) {
                return fmt::format("the kernel option `{}`", word);
            }
        }
        const auto blacklisting = [&](std::string_view text) {
            const std::vector<std::string_view> entry{"blacklist", module};
            const auto is_entry = [&](std::string_view line) { return base::split_words(line) == entry; };
            return std::ranges::any_of(base::split_lines(text), is_entry) ? base::join(entry, " ") : "";
        };
        for (const std::string& name : readings_.names_in("etc/modprobe.d")) {
            if (name.ends_with(".conf") && !readings_.file("etc/modprobe.d/" + name, blacklisting).empty()) {
                return fmt::format("`blacklist {}` in /etc/modprobe.d/{}", module, name);
            }
        }
        return "";
    }

    void check_iommu(const Device& device) {
        if (!base::contains(kernel_options(), "iommu=pt")) {
            add(device, "iommu", Weight::Clue, "several AMD GPUs can hang without the kernel option `iommu=pt`",
                "add it in your boot loader, and restart the computer");
        }
    }

    const Catalogue& catalogue_;
    const Machine& machine_;
    Readings& readings_;
    spec::Os system_;
    std::vector<Fault> faults_;
};

} // namespace

std::vector<Fault> device_faults(const Catalogue& catalogue, const Machine& machine, spec::Os system) {
    return machine.devices.empty() ? std::vector<Fault>() : DeviceExaminer(catalogue, machine, system).run();
}

} // namespace rwheel::gpu
