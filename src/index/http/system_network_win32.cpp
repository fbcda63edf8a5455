#include "index/http/system_network.h"

#include "base/os/support_win32.h"
#include "base/text/text.h"
#include "index/http/url.h"

#include <shlwapi.h>
#include <winhttp.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

namespace rwheel::index {
namespace {

/// Takes over a string that WinHTTP has allocated.
std::string take(wchar_t* text) {
    const std::unique_ptr<wchar_t, decltype(&GlobalFree)> owner(text, GlobalFree);
    return text != nullptr ? base::win32::narrow(text) : "";
}

std::vector<std::string> items_of(std::string_view list) {
    const std::string spaced = base::replace_all(list, ";", " ");
    const auto words = base::split_words(spaced);
    return {words.begin(), words.end()};
}

/// What Settings > Network > Proxy holds. "Detect automatically" is left out: it is on by default, and takes seconds.
struct Settings {
    Settings() {
        WINHTTP_CURRENT_USER_IE_PROXY_CONFIG given{};
        WinHttpGetIEProxyConfigForCurrentUser(&given);
        script_url = take(given.lpszAutoConfigUrl);
        proxies = items_of(take(given.lpszProxy));
        exceptions = items_of(take(given.lpszProxyBypass));
    }
    std::string script_url;
    /// Each is `host:port` or `scheme=host:port`.
    std::vector<std::string> proxies;
    std::vector<std::string> exceptions;
};

/// The script's answer, which is empty for "no proxy"; nothing if it cannot be run.
std::optional<std::vector<std::string>> ask_script(const std::string& script_url, std::string_view url) {
    const std::unique_ptr<void, decltype(&WinHttpCloseHandle)> session(
        WinHttpOpen(L"rwheel", WINHTTP_ACCESS_TYPE_NO_PROXY, nullptr, nullptr, 0), WinHttpCloseHandle);
    const std::wstring script = base::win32::widen(script_url);
    WINHTTP_AUTOPROXY_OPTIONS options{
        .dwFlags = WINHTTP_AUTOPROXY_CONFIG_URL, .lpszAutoConfigUrl = script.c_str(), .fAutoLogonIfChallenged = TRUE};
    WINHTTP_PROXY_INFO answer{};
    if (!WinHttpGetProxyForUrl(session.get(), base::win32::widen(url).c_str(), &options, &answer)) {
        return std::nullopt;
    }
    take(answer.lpszProxyBypass);
    return items_of(take(answer.lpszProxy));
}

bool is_excepted(const std::string& host, const Settings& settings) {
    return std::ranges::any_of(settings.exceptions, [&](const std::string& pattern) {
        return pattern == "<local>" ? !base::contains(host, ".") : PathMatchSpecA(host.c_str(), pattern.c_str()) != 0;
    });
}

std::optional<std::string> choose(const std::vector<std::string>& proxies, std::string_view scheme) {
    std::optional<std::string> socks;
    for (const std::string& entry : proxies) {
        const auto [for_scheme, proxy] =
            base::split_once(entry, '=').value_or(std::pair{scheme, std::string_view(entry)});
        if (for_scheme == scheme) {
            return std::string(proxy);
        }
        if (for_scheme == "socks") {
            socks = "socks4://" + std::string(proxy);
        }
    }
    return socks;
}

std::optional<std::string> look_up(const std::string& scheme, const std::string& host) {
    static const Settings settings;
    // Windows never sends this machine's own traffic to a proxy.
    if (host == "localhost" || host == "[::1]" || host.starts_with("127.")) {
        return std::nullopt;
    }
    if (!settings.script_url.empty()) {
        if (const auto proxies = ask_script(settings.script_url, scheme + "://" + host + '/')) {
            return choose(*proxies, scheme);
        }
    }
    return is_excepted(host, settings) ? std::nullopt : choose(settings.proxies, scheme);
}

} // namespace

std::optional<base::Path> system_ca_bundle() {
    return std::nullopt;
}

std::optional<std::string> system_proxy(std::string_view url) {
    static std::mutex mutex;
    static std::map<std::pair<std::string, std::string>, std::optional<std::string>> known;
    const auto server = Url::parse(std::string(url))->server();
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = known.try_emplace({server.scheme, server.host});
    if (is_new) {
        entry->second = look_up(server.scheme, server.host);
    }
    return entry->second;
}

} // namespace rwheel::index
