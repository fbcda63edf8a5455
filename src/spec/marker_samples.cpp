#include "spec/marker_samples.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/marker_node.h"

#include <algorithm>
#include <array>
#include <set>

namespace rwheel::spec {
namespace {

/// Past this, a further variable keeps its value.
constexpr std::size_t max_samples = 4096;

/// These three go together, and uv writes one for another.
struct SystemNames {
    std::string_view sys_platform;
    std::string_view platform_system;
    std::string_view os_name = "posix";
};

constexpr auto known_systems = std::to_array<SystemNames>({{"linux", "Linux"},
                                                           {"win32", "Windows", "nt"},
                                                           {"darwin", "Darwin"},
                                                           {"aix", "AIX"},
                                                           {"emscripten", "Emscripten"},
                                                           {"android", "Android"},
                                                           {"other", "Other"}});

/// The quoted strings that stand next to `variable`, which include all that it is compared with.
std::set<std::string> literals_beside(std::string_view variable, std::string_view text) {
    const std::vector<std::string_view> parts = base::split(text, '"');
    std::set<std::string> literals;
    for (std::size_t i = 1; i + 1 < parts.size(); i += 2) {
        if (base::contains(parts[i - 1], variable) || base::contains(parts[i + 1], variable)) {
            literals.emplace(parts[i]);
        }
    }
    return literals;
}

std::set<Version> sample_pythons(std::string_view text, const MarkerEnvironment& here, const SpecifierSet& allowed) {
    std::set<std::string> literals = literals_beside("python_version", text);
    literals.merge(literals_beside("python_full_version", text));
    if (literals.empty()) {
        return {};
    }
    literals.insert(here.python_full_version);
    std::set<Version> versions;
    for (const std::string& literal : literals) {
        for (const std::string_view word : base::split_words(literal)) {
            const auto named = Version::parse(word.substr(0, word.find(".*")));
            if (!named || named->release_at(0) != 3 || named->release_at(1) < 3) {
                continue;
            }
            // Never X.Y.0, where uv's reading of a pre-release differs from the standard's.
            const std::uint64_t minor = named->release_at(1);
            const std::uint64_t patch = named->release_at(2);
            versions.insert({Version::from_release({3, minor - 1, 99}),
                             Version::from_release({3, minor, std::max<std::uint64_t>(patch, 1)}),
                             Version::from_release({3, minor, patch + 1}), Version::from_release({3, minor + 1, 1})});
        }
    }
    std::erase_if(versions, [&](const Version& it) { return !allowed.contains(it); });
    return versions;
}

template <typename Values, typename Set>
void vary(std::vector<MarkerEnvironment>& samples, const Values& values, const Set& set) {
    if (values.empty() || samples.size() * values.size() > max_samples) {
        return;
    }
    for (const MarkerEnvironment& sample : std::exchange(samples, {})) {
        for (const auto& value : values) {
            set(samples.emplace_back(sample), value);
        }
    }
}

} // namespace

std::vector<MarkerEnvironment> sample_environments(const std::vector<Marker>& markers, const MarkerEnvironment& here,
                                                   const SpecifierSet& pythons) {
    const std::string text = base::join(markers, " and ");
    std::vector<MarkerEnvironment> samples{here};

    const std::set<std::string> platforms = literals_beside("sys_platform", text);
    const std::set<std::string> system_names = literals_beside("platform_system", text);
    std::vector<SystemNames> systems;
    if (!platforms.empty() || !system_names.empty() || base::contains(text, "os_name")) {
        systems.assign(known_systems.begin(), known_systems.end());
    }
    for (const std::string& name : platforms) {
        if (std::ranges::count(known_systems, name, &SystemNames::sys_platform) == 0) {
            systems.push_back({name, "Other"});
        }
    }
    for (const std::string& name : system_names) {
        if (std::ranges::count(known_systems, name, &SystemNames::platform_system) == 0) {
            systems.push_back({"other", name});
        }
    }
    vary(samples, systems, [](MarkerEnvironment& sample, const SystemNames& system) {
        sample.sys_platform = system.sys_platform;
        sample.platform_system = system.platform_system;
        sample.os_name = system.os_name;
    });
    vary(samples, sample_pythons(text, here, pythons), [](MarkerEnvironment& sample, const Version& python) {
        sample.python_full_version = python.to_string();
        sample.python_version = python.series().to_string();
    });
    for (const std::string_view name : {"platform_machine", "implementation_name", "platform_python_implementation"}) {
        std::set<std::string> values = literals_beside(name, text);
        if (!values.empty()) {
            values.emplace("other");
        }
        vary(samples, values,
             [field = find_marker_variable(name)->field](MarkerEnvironment& sample, const std::string& value) {
                 sample.*field = value;
             });
    }
    return samples;
}

} // namespace rwheel::spec
