#include "cli/settings/uv_only.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/options/flags.h"

namespace rwheel::cli {
namespace {

/// Those of the variables that are set, and not to a word for false.
void add_set_variables(std::string_view names, std::vector<std::string>& origins) {
    for (const std::string_view name : base::split_words(names)) {
        const std::string text = base::to_lower(base::variable(name).value_or(""));
        if (!text.empty() && !base::has(base::split_words("0 false no off n f"), text)) {
            origins.emplace_back(name);
        }
    }
}

} // namespace

void check_uv_only_settings(const Session& session) {
    const Command& command = session.command();
    const Settings& settings = session.settings();
    const Dialect tool = session.invocation().tool;
    const bool resolves =
        base::has(command.options(), &flags::no_build) && !(command.name == "run" && settings.is_on(flags::no_sync));
    if (!resolves || !session.reads_uv_settings()) {
        return;
    }
    std::vector<std::string> origins;
    add_set_variables("UV_PROXY_INDEX UV_DEFAULT_INDEX_IS_PROXY UV_S3_ENDPOINT_URL UV_GCS_ENDPOINT_URL "
                      "UV_AZURE_ENDPOINT_URL UV_API_KEY UV_AUTH_TOKEN PYX_API_KEY PYX_AUTH_TOKEN UV_GIT_LFS "
                      "UV_NO_INSTALLER_METADATA UV_INSECURE_NO_ZIP_VALIDATION UV_PYTHON_SEARCH_PATH",
                      origins);
    if (settings.text(flags::torch_backend) == "auto" && !settings.find(flags::gpu)) {
        add_set_variables("UV_CUDA_DRIVER_VERSION", origins);
    }
    if (command.name == "compile") {
        add_set_variables("UV_CUSTOM_COMPILE_COMMAND", origins);
    }
    if (command.is_for_project()) {
        add_set_variables("UV_MALWARE_CHECK", origins);
    }
    if (command.is_for_project() && command.name == "sync") {
        add_set_variables("UV_NO_INSTALL_LOCAL UV_NO_INSTALL_WORKSPACE UV_ONLY_INSTALL_LOCAL UV_ONLY_INSTALL_PROJECT "
                          "UV_ONLY_INSTALL_WORKSPACE",
                          origins);
    }
    std::ranges::transform(settings.all(flags::only_uvs), std::back_inserter(origins), &Value::origin);
    for (const std::string& origin : origins) {
        if (tool == Dialect::Uv) {
            throw base::unsupported(fmt::format("rwheel does not support {}", origin), "remove that setting");
        }
        session.console().warning(fmt::format("ignoring {}, which only uv obeys", origin));
    }
}

} // namespace rwheel::cli
