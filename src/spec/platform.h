#pragma once

#include "base/result.h"

#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

enum class Os { Linux, Windows, MacOs, Other };
enum class Libc { None, Glibc, Musl };

/// The system that an interpreter was built for.
struct Platform {
    Os os = Os::Linux;
    /// In Linux's words on every system: `x86_64`, `aarch64`, `i686`, `armv7l`, `ppc64le`. For `Os::Other` it is the
    /// whole platform tag.
    std::string arch = "x86_64";
    Libc libc = Libc::None;
    /// The version of the C library on Linux, and of the system on macOS.
    unsigned major = 0;
    unsigned minor = 0;

    /// A value of `--python-platform`: `windows`, `linux`, `macos`, `x86_64-manylinux_2_28`, `aarch64-apple-darwin`...
    static base::Result<Platform> parse(std::string_view text);
    /// The same, or the system that a wheel's platform tag is for.
    static base::Result<Platform> parse_or_tag(std::string_view text);
    /// What an interpreter says of itself.
    /// `sysconfig_platform` is `sysconfig.get_platform()`, such as "linux-x86_64" or "win-amd64"; `machine` is
    /// `platform.machine()`; `system` is "glibc 2.36", "musl 1.2", "macos 14.2" or empty.
    static Platform from_probe(std::string_view sysconfig_platform, std::string_view machine, bool is_64_bit,
                               std::string_view system);

    /// The platform tags that it accepts, best first, without `any`.
    [[nodiscard]] std::vector<std::string> tags() const;
    /// In the form that `parse` reads.
    [[nodiscard]] std::string to_string() const;
    bool operator==(const Platform&) const = default;
};

/// The platform tags that pip's `--platform TAG` stands for: that one, and those of its system's older releases.
std::vector<std::string> tags_up_to(std::string_view tag);

} // namespace rwheel::spec
