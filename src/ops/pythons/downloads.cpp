#include "ops/pythons/downloads.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "env/python/discovery.h"
#include "env/python/managed.h"
#include "ops/stopwatch.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// `url` as it is, unless there is a mirror.
std::string mirrored(const Context& context, const std::string& url) {
    constexpr std::string_view base_ends = "/releases/download/";
    const std::string& mirror = context.options().pythons.mirror;
    const std::size_t end = url.find(base_ends);
    return mirror.empty() || end == std::string::npos
               ? url
               : fmt::format("{}{}{}", mirror, mirror.ends_with('/') ? "" : "/", url.substr(end + base_ends.size()));
}

std::vector<PythonDownload> downloads_in_catalogue(const Context& context) {
    std::vector<PythonDownload> all;
    for (const catalogue::PythonBuild& build : context.catalogue().pythons) {
        PythonDownload download{
            build.version, build.tag, {}, base::host_is_windows() ? build.windows_sha256 : build.linux_sha256};
        for (const std::string& host : context.catalogue().python_hosts) {
            base::add_once(
                download.urls,
                mirrored(context, fmt::format("{0}{1}/cpython-{2}%2B{1}-x86_64-{3}-install_only_stripped.tar.gz", host,
                                              build.tag, build.version,
                                              base::host_is_windows() ? "pc-windows-msvc" : "unknown-linux-gnu")));
        }
        all.push_back(std::move(download));
    }
    return all;
}

std::vector<PythonDownload> downloads_in_list(const Context& context, const std::string& location) {
    const auto list = base::Json::parse(base::looks_like_url(location) ? context.client().text(location)
                                                                       : base::read_text_file(base::to_path(location)));
    if (!list) {
        throw base::bad_input(fmt::format("the list of Pythons at {} is not JSON", base::redacted(location)),
                              "correct it, or unset UV_PYTHON_DOWNLOADS_JSON_URL");
    }
    std::vector<PythonDownload> all;
    for (const auto& [key, entry] : list->members()) {
        const auto version =
            spec::Version::parse(fmt::format("{}.{}.{}{}", entry["major"].integer(), entry["minor"].integer(),
                                             entry["patch"].integer(), entry["prerelease"].text()));
        if (version && key == env::managed_python_key(*version) && !entry["sha256"].text().empty()) {
            all.push_back(
                {*version, entry["build"].text(), {mirrored(context, entry["url"].text())}, entry["sha256"].text()});
        }
    }
    return all;
}

base::Path fetch_python(const Context& context, const PythonDownload& download) {
    const spec::FileHash hash = spec::FileHash::parse("sha256:" + download.sha256).value();
    for (std::size_t i = 0;; ++i) {
        try {
            index::File file = index::File::at(download.urls.at(i));
            file.hashes = {hash};
            return context.client().download({{std::move(file), {hash}}}).front().path;
        } catch (const base::Error& error) {
            if (error.kind() != base::ErrorKind::Network && error.kind() != base::ErrorKind::NotFound) {
                throw;
            }
            if (i + 1 == download.urls.size()) {
                throw error.within(fmt::format("cannot download Python {}", download.version))
                    .with_hint("name a mirror of python-build-standalone in UV_PYTHON_INSTALL_MIRROR, or install that "
                               "Python yourself");
            }
            context.reporter().detail(error.message());
        }
    }
}

} // namespace

std::vector<PythonDownload> python_downloads(const Context& context, std::string_view request) {
    const std::string& list = context.options().pythons.list;
    std::vector<PythonDownload> all = list.empty() ? downloads_in_catalogue(context) : downloads_in_list(context, list);
    std::erase_if(all, [&](const PythonDownload& it) {
        return it.urls.empty() || !env::fits_version_request(it.version, request) ||
               (it.version.is_prerelease() && !base::contains(request, it.version.to_string()));
    });
    std::ranges::sort(all, std::greater{}, &PythonDownload::version);
    const auto older = std::ranges::unique(all, {}, [](const PythonDownload& it) { return it.version.release_at(1); });
    all.erase(older.begin(), older.end());
    return all;
}

env::Interpreter install_python(const Context& context, const PythonDownload& download) {
    const Stopwatch stopwatch;
    context.reporter().activity(fmt::format("Installing Python {}", download.version));
    const env::ManagedPython python =
        env::add_managed_python(fetch_python(context, download), download.version, download.tag);
    context.reporter().step(
        fmt::format("Installed Python {} at {} in {}", download.version, base::to_text(python.folder), stopwatch));
    return env::Interpreter::query(*env::python_in(python.folder), context.cache());
}

} // namespace rwheel::ops
