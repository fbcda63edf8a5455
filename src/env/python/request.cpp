#include "env/python/request.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <map>

namespace rwheel::env {
namespace {

#ifdef __aarch64__
constexpr std::string_view own_arch = "aarch64";
#else
constexpr std::string_view own_arch = "x86_64";
#endif

std::string take_implementation(std::string_view& text) {
    static const std::vector<std::pair<std::string_view, std::string>> names{
        {"cpython", "cpython"}, {"python", ""},         {"pypy", "pypy"},
        {"graalpy", "graalpy"}, {"pyodide", "pyodide"}, {"cp", "cpython"},
        {"gp", "graalpy"},      {"pp", "pypy"},         {"any", ""},
        {"default", ""}};
    for (const auto& [word, name] : names) {
        if (text.starts_with(word)) {
            text.remove_prefix(word.size());
            text.remove_prefix(text.starts_with('@') || text.starts_with('-') ? 1 : 0);
            return name;
        }
    }
    return "";
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
    const bool is_there = text.ends_with(suffix);
    text.remove_suffix(is_there ? suffix.size() : 0);
    return is_there;
}

bool read_version(std::string_view text, PythonRequest& request) {
    take_suffix(text, "+gil");
    const bool is_debug = take_suffix(text, "+debug") || (!text.ends_with("+freethreaded") && take_suffix(text, "d"));
    const bool is_free_threaded = take_suffix(text, "+freethreaded") || take_suffix(text, "t");
    if (const auto range = spec::SpecifierSet::parse(text); range && !text.empty()) {
        request.range = *range;
        // To uv, `==3.12` is a series too.
        if (const auto pinned = range->pinned_version()) {
            request.release = pinned->release();
            request.range = {};
        }
    } else {
        take_suffix(text, ".*");
        const auto version = spec::Version::parse(text);
        if (!version || !version->local().empty()) {
            return false;
        }
        request.release = version->release();
    }
    // As in a wheel's tag.
    if (const std::string digits = request.release.size() == 1 ? std::to_string(request.release[0]) : "";
        digits.size() > 1) {
        request.release = {*base::parse_unsigned(digits.substr(0, 1)), *base::parse_unsigned(digits.substr(1))};
    }
    request.debug = is_debug;
    request.free_threaded = is_free_threaded;
    return true;
}

/// With pyenv's words too. The C library is always this system's.
bool read_platform_word(std::string_view word, PythonRequest& request) {
    static const std::map<std::string_view, spec::Os> systems{
        {"linux", spec::Os::Linux}, {"windows", spec::Os::Windows}, {"macos", spec::Os::MacOs}};
    static const std::map<std::string_view, std::string> architectures{
        {"x86_64", "x86_64"}, {"amd64", "x86_64"}, {"64", "x86_64"},       {"x86", "i686"},     {"i686", "i686"},
        {"win32", "i686"},    {"32", "i686"},      {"aarch64", "aarch64"}, {"arm64", "aarch64"}};
    if (const auto system = systems.find(word); system != systems.end()) {
        request.system = system->second;
        return true;
    }
    if (const auto arch = architectures.find(word.substr(0, word.find("_v"))); arch != architectures.end()) {
        request.arch = arch->second;
        return true;
    }
    return word == "gnu" || word == "musl" || word == "none" || word == "any" || word == "dev";
}

} // namespace

std::optional<PythonRequest> PythonRequest::parse(std::string_view text) {
    const std::string lower = base::to_lower(text);
    std::string_view rest = lower;
    PythonRequest request{.implementation = take_implementation(rest)};
    if (rest.empty()) {
        return request;
    }
    const auto words = base::split(rest, '-');
    // A bare `linux` or `dev` is more likely the name of a folder.
    const bool may_lack_version = rest.size() < lower.size();
    if (!read_version(words.front(), request) && !(may_lack_version && read_platform_word(words.front(), request))) {
        return std::nullopt;
    }
    const auto is_read = [&](std::string_view word) { return read_platform_word(word, request); };
    return std::all_of(words.begin() + 1, words.end(), is_read) ? std::optional(request) : std::nullopt;
}

bool PythonRequest::is_open() const {
    return implementation.empty() && release.size() < 2 && range.empty() && arch.empty() && is_ordinary();
}

bool PythonRequest::is_ordinary() const {
    const spec::Os own_system = base::host_is_windows() ? spec::Os::Windows : spec::Os::Linux;
    return (implementation.empty() || implementation == "cpython") && !free_threaded && !debug &&
           system.value_or(own_system) == own_system && (arch.empty() || arch == own_arch);
}

bool PythonRequest::has_version(const spec::Version& python) const {
    return std::ranges::mismatch(release, python.release()).in1 == release.end() &&
           range.contains(spec::Version::from_release(python.release()));
}

bool PythonRequest::allows(const spec::Target& python) const {
    return has_version(python.python()) && (!free_threaded || python.abi().free_threaded) &&
           (!debug || python.abi().debug) && system.value_or(python.platform().os) == python.platform().os &&
           (arch.empty() || arch == python.platform().arch) &&
           (implementation.empty() || implementation == python.markers().implementation_name);
}

bool PythonRequest::selects(const spec::Target& python) const {
    return allows(python) && free_threaded == python.abi().free_threaded && debug == python.abi().debug &&
           (!arch.empty() || python.platform().arch == own_arch) &&
           (!implementation.empty() || python.markers().implementation_name == "cpython");
}

std::vector<std::string> PythonRequest::program_names() const {
    constexpr int newest_minor = 20;
    constexpr int oldest_minor = 8;
    const std::string stem = implementation.empty() || implementation == "cpython" ? "python" : implementation;
    const std::string variant = std::string(free_threaded ? "t" : "") + (debug ? "d" : "");
    std::vector<std::string> names;
    if (release.size() > 1) {
        if (!variant.empty()) {
            names.push_back(fmt::format("{}{}.{}{}", stem, release[0], release[1], variant));
        }
        names.push_back(fmt::format("{}{}.{}", stem, release[0], release[1]));
    }
    names.insert(names.end(), {stem + "3", stem});
    for (int minor = newest_minor; release.size() < 2 && minor >= oldest_minor; --minor) {
        names.push_back(fmt::format("{}3.{}{}", stem, minor, variant));
    }
    return names;
}

} // namespace rwheel::env
