#include "gpu/placeholders.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/fit.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

/// Of those with the same major version, the newest that is not newer; else the oldest.
std::optional<spec::Version> nearest_toolkit(std::vector<spec::Version> offered, const spec::Version& own) {
    std::erase_if(offered, [&](const spec::Version& it) { return it.release_at(0) != own.release_at(0); });
    std::ranges::sort(offered);
    const auto newer = std::ranges::upper_bound(offered, own);
    return offered.empty() ? std::nullopt : std::optional(newer == offered.begin() ? *newer : *std::prev(newer));
}

} // namespace

std::string fill_in(std::string_view text, const Situation& situation) {
    const Fit fit = Fit::of(situation);
    std::vector<std::string> capabilities;
    std::vector<std::string> numbers;
    std::vector<std::string> generations;
    for (const std::string& target : situation.targets) {
        if (target.starts_with("sm_")) {
            const std::string major = target.substr(3, target.size() - 4);
            capabilities.push_back(fmt::format("{}.{}", major, target.back()));
            numbers.push_back(target.substr(3));
            base::add_once(generations, major + "0");
        }
    }
    const std::pair<std::string_view, std::string> values[] = {
        {"{toolkit}", fit.toolkit ? fit.toolkit->to_string() : ""},
        {"{toolkit_major}", fit.toolkit ? std::to_string(fit.toolkit->release_at(0)) : ""},
        {"{label}", Fit{fit.runtime, fit.toolkit}.label()},
        {"{torch}", fit.torch ? fit.torch->to_string() : ""},
        {"{abi}", has_cxx11_abi(situation) ? "TRUE" : "FALSE"},
        {"{targets}", base::join(situation.targets, ";")},
        {"{capabilities}", base::join(capabilities, ";")},
        {"{spaced_capabilities}", base::join(capabilities, " ")},
        {"{sm}", base::join(numbers, ";")},
        {"{generations}", base::join(generations, ";")}};
    std::string result(text);
    for (const auto& [name, value] : values) {
        result = base::replace_all(result, name, value);
    }
    return result;
}

std::vector<std::string> urls_of(const ExtensionSource& source, const Extension& extension, Situation situation,
                                 const spec::Target& target, const std::optional<spec::Version>& pin) {
    if (!source.when.holds(situation) || any_holds(source.unless, situation)) {
        return {};
    }
    if (!source.toolkits.empty()) {
        situation.toolkit = situation.toolkit ? nearest_toolkit(source.toolkits, *situation.toolkit) : std::nullopt;
        if (!situation.toolkit) {
            return {};
        }
    }
    if (source.versions.empty()) {
        return {fill_in(source.url, situation)};
    }
    const spec::Platform& platform = target.platform();
    std::string url = base::replace_all(source.url, "{python}", target.tags().ranked().front().python);
    url = base::replace_all(url, "{platform}",
                            platform.os == spec::Os::Linux ? "linux_" + platform.arch : platform.tags().front());
    std::vector<std::string> urls;
    for (const spec::Version& version : pin ? std::vector{pin->without_local()} : source.versions) {
        const std::string of_version = base::replace_all(url, "{version}", version.to_string());
        base::add_once(urls, fill_in(of_version, situation));
        if (extension.stable_from && situation.torch > extension.stable_from) {
            Situation earlier = situation;
            earlier.torch = extension.stable_from;
            base::add_once(urls, fill_in(of_version, earlier));
        }
    }
    return urls;
}

} // namespace rwheel::gpu
