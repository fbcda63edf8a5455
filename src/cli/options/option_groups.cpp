#include "cli/options/option_groups.h"

#include "cli/options/flags.h"

namespace rwheel::cli::groups {

OptionGroup general() {
    using namespace flags;
    return {"General",
            {&help, &quiet, &verbose, &json, &color, &no_color, &no_progress, &progress_bar, &flags::log, &directory,
             &project, &config_file, &no_config, &isolated, &cache_dir, &no_cache, &harmless_switches,
             &harmless_values}};
}

OptionGroup environment() {
    using namespace flags;
    return {"Environment", {&python, &flags::system, &user, &target, &require_virtualenv}};
}

OptionGroup network() {
    using namespace flags;
    return {"Network",
            {&offline, &refresh, &refresh_package, &mirror, &proxy, &cert, &client_cert, &trusted_host, &timeout,
             &retries, &skip_filename_check, &keyring_provider}};
}

OptionGroup indexes() {
    using namespace flags;
    return {"Indexes",
            {&index_url, &flags::index, &extra_index_url, &find_links, &no_index, &index_strategy, &pre, &prerelease,
             &exclude_newer}};
}

OptionGroup gpu() {
    using namespace flags;
    return {"GPU", {&flags::gpu, &torch_backend, &channel, &retarget, &nvidia_driver, &catalog}};
}

OptionGroup inputs() {
    using namespace flags;
    return {"Requirements",
            {&requirement,
             &editable,
             &extra,
             &all_extras,
             &group,
             &constraint,
             &override_file,
             &exclude_file,
             &no_sources,
             &no_editable,
             &no_deps,
             &require_hashes,
             &upgrade,
             &upgrade_package,
             &upgrade_strategy,
             &resolution,
             &python_version,
             &python_platform,
             &harmless_install_switches,
             &harmless_install_values}};
}

OptionGroup builds() {
    using namespace flags;
    return {"Source builds",
            {&no_binary, &only_binary, &no_build, &prefer_binary, &no_build_isolation, &build_constraint,
             &config_settings, &src}};
}

OptionGroup changes() {
    using namespace flags;
    return {"Changes",
            {&dry_run, &verify, &verify_timeout, &link_mode, &compile_bytecode, &break_system_packages, &yes}};
}

std::vector<OptionGroup> resolving(std::vector<OptionGroup> own) {
    own.insert(own.end(), {inputs(), gpu(), environment(), indexes(), builds(), network()});
    return own;
}

} // namespace rwheel::cli::groups
