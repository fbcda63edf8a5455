#include "cli/settings/translate.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "cli/options/flags.h"
#include "ops/install/install.h"

#include <algorithm>
#include <array>

namespace rwheel::cli {
namespace {

std::optional<base::Path> path_of(const Settings& settings, const Option& option) {
    const auto value = settings.find(option);
    return value ? std::optional(value->path()) : std::nullopt;
}

/// Zero would mean giving up at once, so it leaves `seconds` as it is.
void set_seconds(std::chrono::seconds& seconds, const Settings& settings, const Option& option) {
    if (const auto value = settings.find(option); value && value->number() > 0) {
        seconds = std::chrono::seconds(value->number());
    }
}

std::vector<index::Mirror> mirrors_of(const Settings& settings) {
    std::vector<index::Mirror> mirrors;
    for (const Value& value : settings.all(flags::mirror)) {
        index::Mirror mirror = value.checked(index::Mirror::parse(value.text));
        if (std::ranges::count(mirrors, mirror.from, &index::Mirror::from) == 0) {
            mirrors.push_back(std::move(mirror));
        }
    }
    return mirrors;
}

index::Options network_options(const Settings& settings, Dialect tool) {
    index::Options options{.offline = settings.is_on(flags::offline),
                           .refresh = settings.is_on(flags::refresh) || settings.find(flags::refresh_package),
                           .mirrors = mirrors_of(settings),
                           .proxy = settings.text(flags::proxy),
                           .ca_file = path_of(settings, flags::cert),
                           .client_certificate = path_of(settings, flags::client_cert)};
    options.checks_revocation = !settings.is_on(flags::no_revocation_check);
    const std::string folders = options.ca_file ? "" : base::variable("SSL_CERT_DIR").value_or("");
    for (const std::string_view folder : base::split(folders, base::path_list_separator())) {
        if (!folder.empty()) {
            options.ca_folders.push_back(base::absolute_path(base::to_path(folder)));
        }
    }
    for (const std::string_view name : base::split_words(certificate_variables(tool))) {
        // Activated conda environments and removed tools leave these behind, naming files that are gone.
        if (const base::Path file = base::to_path(base::variable(name).value_or(""));
            !options.ca_file && base::exists(file)) {
            options.ca_file = base::absolute_path(file);
        }
    }
    for (const Value& host : settings.all(flags::trusted_host)) {
        options.trusted_hosts.push_back(host.text);
    }
    options.allow_version_mismatch = settings.is_on(flags::skip_filename_check);
    set_seconds(options.timeout, settings, flags::timeout);
    if (const auto retries = settings.find(flags::retries)) {
        options.retries = static_cast<unsigned>(retries->number());
    }
    return options;
}

ops::PythonDownloadOptions python_options(const Settings& settings) {
    using enum ops::PythonDownloadOptions::When;
    ops::PythonDownloadOptions options{.mirror = settings.text(flags::python_mirror)};
    if (const std::string host = settings.text(flags::astral_mirror); options.mirror.empty() && !host.empty()) {
        options.mirror =
            host.substr(0, host.find_last_not_of('/') + 1) + "/github/python-build-standalone/releases/download";
    }
    if (const auto flag = settings.find(flags::no_python_downloads)) {
        options.when = flag->boolean() ? Never : Needed;
    } else if (const auto when = settings.find(flags::python_downloads)) {
        options.when = when->text == "manual"                              ? Asked
                       : when->text == "never"                             ? Never
                       : when->text.starts_with("auto") || when->boolean() ? Needed
                                                                           : Never;
    }
    if (const auto list = settings.find(flags::python_list)) {
        options.list = list->location();
    }
    return options;
}

} // namespace

ConsoleOptions console_options(const Settings& settings) {
    ConsoleOptions options{.log = path_of(settings, flags::log)};
    const auto count = [&](const Option& option) {
        return std::ranges::count_if(settings.all(option), [](const Value& value) { return value.text != "0"; });
    };
    if (const auto quiet = count(flags::quiet); quiet > 0) {
        options.verbosity = quiet > 1 ? Verbosity::Errors : Verbosity::Warnings;
    } else if (count(flags::verbose) > 0) {
        options.verbosity = Verbosity::Details;
    }
    if (const auto color = settings.find(flags::color); color && color->one_of({"auto", "always", "never"}) != 0) {
        options.color = base::equals_ignoring_case(color->text, "always");
    }
    if (settings.is_on(flags::no_color)) {
        options.color = false;
    }
    options.progress = !settings.is_on(flags::no_progress) && settings.text(flags::progress_bar) != "off";
    return options;
}

ops::ContextOptions context_options(const Settings& settings, Dialect tool) {
    ops::ContextOptions options{.network = network_options(settings, tool), .install = ops::install};
    if (const std::string sysroot = base::variable("RWHEEL_SYSROOT").value_or(""); !sysroot.empty()) {
        options.detect.sysroot = base::absolute_path(base::to_path(sysroot));
    }
    if (const auto file = path_of(settings, flags::machine)) {
        options.detect.report = gpu::ReportedMachine::read(*file);
    }
    const bool on_windows =
        options.detect.report ? options.detect.report->platform.os == spec::Os::Windows : base::host_is_windows();
    const auto platform = platform_of(settings);
    options.detect.system = platform ? platform->os : on_windows ? spec::Os::Windows : spec::Os::Linux;
    if (const auto driver = settings.find(flags::nvidia_driver)) {
        options.detect.nvidia_driver = driver->checked(catalogue::DriverVersion::parse(driver->text));
    }
    options.pythons = python_options(settings);
    if (const auto catalogue = settings.find(flags::catalog)) {
        options.catalogue = catalogue->location();
    }
    return options;
}

ops::ChangeOptions change_options(const Settings& settings) {
    ops::ChangeOptions options{.dry_run = settings.is_on(flags::dry_run),
                               .compile_bytecode = settings.is_on(flags::compile_bytecode),
                               .break_system_packages = settings.is_on(flags::break_system_packages),
                               .repair = !settings.is_on(flags::no_repair)};
    options.forbids_bytecode =
        !options.compile_bytecode &&
        settings.find(flags::compile_bytecode).value_or(Value{.rank = Rank::Uv}).rank == Rank::Flag;
    if (const auto verify = settings.find(flags::verify)) {
        using enum ops::VerifyMode;
        options.verify = std::array{Full, Imports, Warn, Off}.at(verify->one_of({"full", "imports", "warn", "off"}));
    }
    if (const auto forbids = settings.find(flags::no_gpu_mask)) {
        options.gpu_mask = !forbids->boolean();
    }
    set_seconds(options.verify_timeout, settings, flags::verify_timeout);
    if (const auto mode = settings.find(flags::link_mode)) {
        // Symbolic links would break when the cache is cleaned, and the other links save as much.
        using enum env::LinkMode;
        options.link_mode =
            std::array{Clone, HardLink, Copy, Clone}.at(mode->one_of({"clone", "hardlink", "copy", "symlink"}));
    }
    return options;
}

std::set<spec::PackageName> names_of(const Settings& settings, const Option& option) {
    std::set<spec::PackageName> names;
    for (const Value& value : settings.all(option)) {
        names.insert(value.checked(spec::PackageName::parse(value.text)));
    }
    return names;
}

std::optional<catalogue::Channel> channel_of(const Settings& settings) {
    const auto value = settings.find(flags::channel);
    return value ? std::optional(value->checked(catalogue::parse_channel(value->text))) : std::nullopt;
}

std::optional<spec::Platform> platform_of(const Settings& settings) {
    const auto value = settings.find(flags::python_platform);
    if (!value) {
        return std::nullopt;
    }
    // pip takes any tag, and one for no known system leaves the markers as they are.
    auto platform = spec::Platform::parse_or_tag(value->text);
    const bool is_pips = value->origin == "--platform" || value->rank == Rank::Pip;
    return !platform && is_pips ? std::nullopt : std::optional(value->checked(std::move(platform)));
}

spec::TagChoice tags_of(const Settings& settings, Dialect dialect) {
    spec::TagChoice tags{.implementation = settings.text(flags::implementation),
                         .has_no_minor = settings.text(flags::python_version).size() == 1};
    std::ranges::transform(settings.strongest(flags::abi), std::back_inserter(tags.abis), &Value::text);
    const std::vector<Value> platforms = settings.strongest(flags::python_platform);
    if (dialect == Dialect::Pip || platforms.size() > 1 || !platform_of(settings)) {
        for (const Value& platform : platforms) {
            base::add_each_once(tags.platforms, spec::tags_up_to(platform.text));
        }
    }
    return tags;
}

std::vector<base::Command> keyrings_of(const Settings& settings, const Invocation& invocation) {
    const std::string kind = base::to_lower(settings.text(flags::keyring_provider));
    if (const auto value = settings.find(flags::keyring_provider)) {
        static_cast<void>(value->one_of({"disabled", "auto", "subprocess", "import"}));
    }
    // Left to itself pip tries both, unless it may ask the user nothing.
    const bool tries_both =
        (kind.empty() || kind == "auto") && invocation.tool == Dialect::Pip && !settings.is_on(flags::no_input);
    std::vector<base::Command> keyrings;
    if ((kind == "import" || tries_both) && !invocation.python.empty()) {
        keyrings.push_back({base::to_path(invocation.python), {"-m", "keyring"}});
    }
    if (kind == "subprocess" || tries_both || (kind == "import" && keyrings.empty())) {
        keyrings.push_back({"keyring"});
    }
    return keyrings;
}

std::optional<spec::Version> python_version_of(const Settings& settings) {
    const auto value = settings.find(flags::python_version);
    if (!value) {
        return std::nullopt;
    }
    const std::string& text = value->text;
    const auto version = spec::Version::parse(
        base::parse_unsigned(text) && text.size() > 1 ? text.substr(0, 1) + "." + text.substr(1) : text);
    if (!version) {
        throw value->invalid("a version such as 3.12");
    }
    return *version;
}

} // namespace rwheel::cli
