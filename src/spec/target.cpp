#include "spec/target.h"

#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// Lists tags in the order of pypa/packaging, so that the same wheel wins as under pip.
class TagRanking {
public:
    TagRanking(const Version& python, const Platform& platform, const TagChoice& choice)
        : major_(python.release_at(0)), minor_(static_cast<int>(std::min<std::uint64_t>(python.release_at(1), 99))),
          platforms_(choice.platforms.empty() ? platform.tags() : choice.platforms), abis_(choice.abis),
          has_no_minor_(choice.has_no_minor) {}

    std::vector<Tag> for_cpython(const Abi& abi) && {
        const std::string python = versioned("cp", minor_);
        const std::string own = python + (abi.free_threaded ? "t" : "");
        const std::string suffix = minor_ < 8 ? "m" : "";
        const std::string stable = abi.free_threaded ? "abi3t" : "abi3";
        if (abis_.empty()) {
            abis_ = abi.debug ? std::vector{own + "d" + suffix, own + suffix} : std::vector{own + suffix};
        }
        std::ranges::for_each(abis_, [&](const std::string& each) { add(python, each); });
        add(python, stable);
        add(python, "none");
        for (int minor = minor_ - 1; minor >= 2; --minor) {
            add(versioned("cp", minor), stable);
        }
        return finish(python);
    }

    std::vector<Tag> for_other(const std::string& implementation, const Abi& abi) && {
        const bool pypy = implementation == "pypy" || implementation == "pp";
        const std::string python = versioned(pypy ? "pp" : implementation, minor_);
        // SOABI may end in the platform: "pypy310-pp73-x86_64-linux-gnu", "graalpy242-311-native-x86_64-linux".
        auto parts = base::split(abi.soabi, '-');
        parts.resize(std::min<std::size_t>(parts.size(), implementation == "graalpy" ? 3 : 2));
        if (abis_.empty() && !abi.soabi.empty()) {
            abis_ = {base::join(parts, "_")};
        }
        std::ranges::for_each(abis_, [&](const std::string& each) { add(python, each); });
        add(python, "none");
        return finish(pypy ? "pp3" : python);
    }

private:
    [[nodiscard]] std::string versioned(std::string_view prefix, int minor) const {
        return has_no_minor_ ? fmt::format("{}{}", prefix, major_) : fmt::format("{}{}{}", prefix, major_, minor);
    }

    void add(const std::string& python, const std::string& abi) {
        for (const std::string& platform : platforms_) {
            tags_.push_back({python, abi, platform});
        }
    }

    std::vector<Tag> finish(const std::string& interpreter) {
        std::vector<std::string> generic{versioned("py", minor_), fmt::format("py{}", major_)};
        for (int minor = minor_ - 1; minor >= 0; --minor) {
            generic.push_back(versioned("py", minor));
        }
        for (const std::string& python : generic) {
            add(python, "none");
        }
        tags_.push_back({interpreter, "none", "any"});
        for (const std::string& python : generic) {
            tags_.push_back({python, "none", "any"});
        }
        return std::move(tags_);
    }

    std::uint64_t major_;
    int minor_;
    std::vector<std::string> platforms_;
    std::vector<std::string> abis_;
    bool has_no_minor_;
    std::vector<Tag> tags_;
};

Version python_of(const MarkerEnvironment& markers) {
    return *Version::parse(base::split(markers.python_full_version, '+').front());
}

void set_python(MarkerEnvironment& markers, const Version& python) {
    markers.python_version = python.series().to_string();
    markers.python_full_version = python.release().size() < 3 ? markers.python_version + ".0" : python.to_string();
    if (markers.implementation_name == "cpython") {
        markers.implementation_version = markers.python_full_version;
    }
}

void set_platform(MarkerEnvironment& markers, const Platform& platform) {
    const bool arm = platform.arch == "aarch64";
    markers.os_name = platform.os == Os::Windows ? "nt" : "posix";
    markers.platform_release = "";
    markers.platform_version = "";
    if (platform.os == Os::Windows) {
        markers.sys_platform = "win32";
        markers.platform_system = "Windows";
        markers.platform_machine = arm ? "ARM64" : platform.arch == "i686" ? "x86" : "AMD64";
    } else if (platform.os == Os::MacOs) {
        markers.sys_platform = "darwin";
        markers.platform_system = "Darwin";
        markers.platform_machine = arm ? "arm64" : platform.arch;
    } else {
        markers.sys_platform = "linux";
        markers.platform_system = "Linux";
        markers.platform_machine = platform.arch;
    }
}

} // namespace

Target::Target(MarkerEnvironment markers, Platform platform, Abi abi, TagChoice choice)
    : markers_(std::move(markers)), python_(python_of(markers_)), platform_(std::move(platform)), abi_(std::move(abi)),
      tags_([own = markers_.implementation_name, python = python_, platform = platform_, abi = abi_,
             choice = std::move(choice)] {
          const std::string& implementation = choice.implementation.empty() ? own : choice.implementation;
          TagRanking ranking(python, platform, choice);
          return implementation == "cpython" || implementation == "cp"
                     ? std::move(ranking).for_cpython(abi)
                     : std::move(ranking).for_other(implementation, implementation == own ? abi : Abi());
      }) {}

Target Target::with(const std::optional<Version>& python, const std::optional<Platform>& platform,
                    const TagChoice& choice) const {
    if (!python && !platform && choice.empty()) {
        return *this;
    }
    MarkerEnvironment markers = markers_;
    if (python) {
        set_python(markers, *python);
    }
    if (platform) {
        set_platform(markers, *platform);
    }
    return {std::move(markers), platform.value_or(platform_), abi_, choice};
}

std::string Target::to_string() const {
    return fmt::format("{} {}{} on {}", markers_.platform_python_implementation, markers_.python_version,
                       abi_.free_threaded ? "t" : "", platform_);
}

} // namespace rwheel::spec
