#include "env/verify/check_home.h"

#include "base/error.h"
#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/secrets.h"
#include "base/text/text.h"

#include <array>

namespace rwheel::env {
namespace {

constexpr std::array caches_in_home{".nv/ComputeCache", ".triton/cache",  ".cupy/kernel_cache",
                                    ".miopen",          ".config/miopen", ".aiter"};
constexpr std::array caches_in_cache{"torch/kernels", "torch_extensions", "miopen",        "comgr",
                                     "numba",         "flashinfer",       "libsycl_cache", "neo_compiler_cache",
                                     "matplotlib",    "fontconfig"};
/// They lead to the user's settings, sessions and stored tokens.
constexpr std::array personal_places{
    "HOMEDRIVE",      "HOMEPATH",       "XDG_CONFIG_HOME", "XDG_CACHE_HOME",   "XDG_DATA_HOME",
    "XDG_STATE_HOME", "HF_HOME",        "AWS_CONFIG_FILE", "DOCKER_CONFIG",    "KUBECONFIG",
    "GNUPGHOME",      "UV_CONFIG_FILE", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "DBUS_SESSION_BUS_ADDRESS"};

} // namespace

CheckHome::CheckHome(const base::Path& scratch)
    : home_(scratch / "home"), cache_(base::host_is_windows() ? home_ / "AppData" / "Local" : home_ / ".cache"),
      work_(scratch / "work") {
    // The system's comes first, as the path of a socket must be short.
    if (base::try_on_disk([&] { temporary_.emplace(base::system_temp_directory(), "rwheel-"); })) {
        temporary_.emplace(scratch, "tmp-");
    }
    base::create_directories(work_);
    base::create_directories(cache_);
    if (base::host_is_windows()) {
        base::create_directories(home_ / "AppData" / "Roaming");
    }
    for (const auto& places : caches()) {
        if (base::is_directory(places.second)) {
            base::create_directories(places.first.parent_path());
            // There is no such link on Windows, nor on some file systems.
            base::try_on_disk([&] { base::create_symlink(places.second, places.first); });
        }
    }
    for (std::string& name : base::variable_names()) {
        if (base::is_credential(name, base::variable(name).value_or(""))) {
            withheld_.push_back(std::move(name));
        }
    }
    // pip has no dry run for an uninstall, but gives up on a list that it cannot read.
    base::write_file(home_ / "pip.conf", "[uninstall]\nrequirement = not-during-an-import-check\n");
}

std::vector<std::pair<base::Path, base::Path>> CheckHome::caches() const {
    std::vector<std::pair<base::Path, base::Path>> places;
    places.reserve(caches_in_home.size() + caches_in_cache.size());
    for (const char* name : caches_in_home) {
        places.emplace_back(home_ / name, base::home_directory() / name);
    }
    for (const char* name : caches_in_cache) {
        places.emplace_back(cache_ / name, base::user_cache_directory() / name);
    }
    return places;
}

base::Json CheckHome::plan() const {
    using base::Json;
    return Json::Object{{"folders", Json::array_of(std::array{home_, work_, temporary_.value().path()}, base::to_text)},
                        {"caches", Json::array_of(caches(), [](const auto& it) { return base::to_text(it.first); })}};
}

void CheckHome::apply_to(base::Command& command) const {
    command.working_directory = work_;
    auto& variables = command.variables;
    for (const std::string& name : withheld_) {
        variables[name] = std::nullopt;
    }
    for (const char* name : personal_places) {
        variables[name] = std::nullopt;
    }
    for (const char* name : {"TMPDIR", "TEMP", "TMP"}) {
        variables[name] = base::to_text(temporary_.value().path());
    }
    variables["HOME"] = base::to_text(home_);
    if (base::host_is_windows()) {
        variables["USERPROFILE"] = base::to_text(home_);
        variables["LOCALAPPDATA"] = base::to_text(cache_);
        variables["APPDATA"] = base::to_text(home_ / "AppData" / "Roaming");
    }
    variables["PIP_CONFIG_FILE"] = base::to_text(home_ / "pip.conf");
    for (const char* name : {"PIP_NO_INDEX", "PIP_DRY_RUN", "PIP_NO_INPUT", "UV_OFFLINE", "UV_NO_CACHE"}) {
        variables[name] = "1";
    }
}

void CheckHome::hand_over_caches() const {
    for (const auto& places : caches()) {
        const auto made = base::entry_info(places.first);
        if (!made || made->kind != base::FileKind::Directory) {
            continue;
        }
        base::try_on_disk([&] {
            for (const std::string& file : base::list_files_below(places.first)) {
                if (const base::Path target = places.second / base::to_path(file); !base::exists(target)) {
                    base::copy_file_atomically(places.first / base::to_path(file), target);
                }
            }
        });
    }
}

void CheckHome::explain(CheckResult& result) const {
    const std::string home = base::to_text(home_);
    const auto shorten = [&](std::string& text) {
        const std::string shorter =
            base::replace_all(base::replace_all(text, base::replace_all(home, "\\", "\\\\"), "~"), home, "~");
        return std::exchange(text, shorter) != shorter;
    };
    for (std::string& error : result.errors) {
        result.withheld = shorten(error) ? "your home folder" : result.withheld;
    }
    shorten(result.traceback);
    for (const std::string& name : withheld_) {
        if (result.failed() && base::contains(result.traceback, name)) {
            result.withheld = "the variable " + name;
        }
    }
}

} // namespace rwheel::env
