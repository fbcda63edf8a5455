#include "spec/platform.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <array>
#include <optional>

namespace rwheel::spec {
namespace {

struct LegacyManylinux {
    std::string_view name;
    unsigned glibc_minor;
};

constexpr std::array<LegacyManylinux, 3> legacy_manylinux{
    {{"manylinux2014", 17}, {"manylinux2010", 12}, {"manylinux1", 5}}};

std::string linux_arch_name(std::string_view arch) {
    const std::string name = base::to_lower(arch);
    if (name == "amd64") {
        return "x86_64";
    }
    if (name == "arm64") {
        return "aarch64";
    }
    return name == "x86" || name == "i386" || name == "win32" ? "i686" : name;
}

/// `platform` with the version in text such as "2.36" or "2_28".
std::optional<Platform> with_version(Platform platform, std::string_view text, char separator) {
    const auto numbers = base::split(text, separator);
    const auto major = base::parse_unsigned(numbers[0]);
    const auto minor = numbers.size() > 1 ? base::parse_unsigned(numbers[1]) : 0;
    constexpr unsigned largest = 999;
    if (!major || !minor || *major > largest || *minor > largest) {
        return std::nullopt;
    }
    platform.major = static_cast<unsigned>(*major);
    platform.minor = static_cast<unsigned>(*minor);
    return platform;
}

// A system named without a version gets the one that uv assumes.
std::optional<Platform> parse_system(const std::string& arch, std::string_view system) {
    const Platform glibc{Os::Linux, arch, Libc::Glibc, 2, arch == "riscv64" ? 39U : 28U};
    const Platform musl{Os::Linux, arch, Libc::Musl, 1, 2};
    const Platform macos{Os::MacOs, arch, Libc::None, 13, 0};
    const std::array<std::pair<std::string_view, Platform>, 5> named{{{"pc-windows-msvc", {Os::Windows, arch}},
                                                                      {"unknown-linux-gnu", glibc},
                                                                      {"unknown-linux", glibc},
                                                                      {"unknown-linux-musl", musl},
                                                                      {"apple-darwin", macos}}};
    for (const auto& [name, platform] : named) {
        if (system == name) {
            return platform;
        }
    }
    for (const auto& [name, minor] : legacy_manylinux) {
        if (system == name) {
            return Platform{Os::Linux, arch, Libc::Glibc, 2, minor};
        }
    }
    const auto versioned = base::split_once(system, '_');
    for (const auto& [name, platform] : {std::pair{"manylinux", glibc}, {"musllinux", musl}, {"macosx", macos}}) {
        if (versioned && versioned->first == name) {
            return with_version(platform, versioned->second, '_');
        }
    }
    return std::nullopt;
}

std::vector<std::string> linux_tags(const Platform& platform) {
    std::vector<std::string> tags;
    const std::string& arch = platform.arch;
    const int oldest_glibc = arch == "x86_64" || arch == "i686" ? 5 : 17;
    for (int minor = static_cast<int>(platform.minor); minor >= 0; --minor) {
        if (platform.libc == Libc::Musl) {
            tags.push_back(fmt::format("musllinux_{}_{}_{}", platform.major, minor, arch));
        } else if (platform.libc == Libc::Glibc && minor >= oldest_glibc) {
            tags.push_back(fmt::format("manylinux_{}_{}_{}", platform.major, minor, arch));
            const auto* legacy =
                std::ranges::find(legacy_manylinux, static_cast<unsigned>(minor), &LegacyManylinux::glibc_minor);
            if (legacy != legacy_manylinux.end()) {
                tags.push_back(fmt::format("{}_{}", legacy->name, arch));
            }
        }
    }
    tags.push_back("linux_" + arch);
    return tags;
}

std::vector<std::string> macos_tags(const Platform& platform) {
    using Formats = std::vector<std::string_view>;
    const bool arm = platform.arch == "aarch64";
    const Formats formats =
        arm ? Formats{"arm64", "universal2"} : Formats{"x86_64", "intel", "fat64", "fat32", "universal2", "universal"};
    std::vector<std::string> tags;
    const auto add = [&](unsigned major, unsigned minor, const Formats& names) {
        for (const std::string_view format : names) {
            tags.push_back(fmt::format("macosx_{}_{}_{}", major, minor, format));
        }
    };
    for (unsigned major = platform.major; major >= 11; --major) {
        add(major, 0, formats);
    }
    // Arm Macs began with macOS 11, but a universal2 wheel is labelled with the version that its Intel half needs.
    for (unsigned minor = platform.major >= 11 ? 16 : platform.minor; minor >= 4; --minor) {
        add(10, minor, arm ? Formats{"universal2"} : formats);
    }
    return tags;
}

std::string narrowed_to_32_bits(const std::string& arch) {
    if (arch == "x86_64") {
        return "i686";
    }
    return arch == "aarch64" || arch == "armv8l" ? "armv7l" : arch;
}

} // namespace

base::Result<Platform> Platform::parse(std::string_view text) {
    std::string name = base::to_lower(text);
    for (const auto& [alias, triple] : {std::pair{"windows", "x86_64-pc-windows-msvc"},
                                        {"linux", "x86_64-unknown-linux-gnu"},
                                        {"macos", "aarch64-apple-darwin"}}) {
        name = name == alias ? triple : name;
    }
    static constexpr std::array known{"x86_64",  "aarch64", "i686",    "armv7l",
                                      "ppc64le", "s390x",   "riscv64", "loongarch64"};
    if (const auto parts = base::split_once(name, '-')) {
        const std::string arch = linux_arch_name(parts->first);
        if (auto platform = parse_system(arch, parts->second); platform && std::ranges::count(known, arch) > 0) {
            return std::move(*platform);
        }
    }
    return base::bad_input(fmt::format("`{}` is not a known platform", text),
                           "use windows, linux, macos, or a name such as x86_64-manylinux_2_28, "
                           "aarch64-unknown-linux-musl or aarch64-apple-darwin");
}

base::Result<Platform> Platform::parse_or_tag(std::string_view text) {
    if (text == "win_amd64" || text == "win_arm64" || text == "win32") {
        return Platform{Os::Windows, linux_arch_name(text.substr(text.find('_') + 1))};
    }
    for (const std::string_view arch :
         {"x86_64", "aarch64", "arm64", "universal2", "i686", "armv7l", "ppc64le", "s390x", "riscv64"}) {
        if (text.ends_with(fmt::format("_{}", arch))) {
            const std::string_view system = text.substr(0, text.size() - arch.size() - 1);
            return parse(fmt::format("{}-{}", arch == "universal2" ? "arm64" : arch,
                                     system == "linux" ? "unknown-linux-gnu" : system));
        }
    }
    return parse(text);
}

Platform Platform::from_probe(std::string_view sysconfig_platform, std::string_view machine, bool is_64_bit,
                              std::string_view system) {
    const auto [family, version] = base::split_once(system, ' ').value_or(std::pair{system, std::string_view()});
    const std::string arch = linux_arch_name(sysconfig_platform.substr(sysconfig_platform.rfind('-') + 1));
    if (sysconfig_platform.starts_with("win")) {
        return {Os::Windows, arch};
    }
    if (sysconfig_platform.starts_with("macosx")) {
        // sysconfig names what Python was built for, such as universal2, and not what it runs on.
        const Platform macos{Os::MacOs, linux_arch_name(machine), Libc::None, 11, 0};
        return with_version(macos, version, '.').value_or(macos);
    }
    if (sysconfig_platform.starts_with("linux")) {
        const Platform plain{Os::Linux, is_64_bit ? arch : narrowed_to_32_bits(arch)};
        const Libc libc = family == "musl" ? Libc::Musl : Libc::Glibc;
        return with_version({Os::Linux, plain.arch, libc}, version, '.').value_or(plain);
    }
    std::string tag = base::to_lower(sysconfig_platform);
    std::ranges::replace_if(tag, [](char c) { return !is_alphanumeric(c); }, '_');
    return {Os::Other, tag};
}

std::vector<std::string> Platform::tags() const {
    switch (os) {
    case Os::Linux:
        return linux_tags(*this);
    case Os::MacOs:
        return macos_tags(*this);
    case Os::Windows:
        return {arch == "i686" ? "win32" : arch == "aarch64" ? "win_arm64" : "win_amd64"};
    case Os::Other:
        break;
    }
    return {arch};
}

std::string Platform::to_string() const {
    if (os == Os::Windows) {
        return arch + "-pc-windows-msvc";
    }
    if (os == Os::MacOs) {
        return fmt::format("{}-macosx_{}_{}", arch, major, minor);
    }
    if (libc == Libc::None) {
        return tags().front();
    }
    return fmt::format("{}-{}_{}_{}", arch, libc == Libc::Musl ? "musllinux" : "manylinux", major, minor);
}

std::vector<std::string> tags_up_to(std::string_view tag) {
    const auto platform = Platform::parse_or_tag(tag);
    if (!platform || tag.starts_with("linux_")) {
        return {std::string(tag)};
    }
    std::vector<std::string> tags = platform->tags();
    std::erase_if(tags, [&](const std::string& other) {
        return other.starts_with("linux_") || (tag.ends_with("universal2") && !other.ends_with("universal2"));
    });
    if (platform->os == Os::MacOs && !base::contains(tag, "-")) {
        tags.emplace(tags.begin(), tag);
    }
    return tags;
}

} // namespace rwheel::spec
