#pragma once

#include "cli/invocation.h"
#include "cli/output/console.h"
#include "cli/settings/settings.h"
#include "ops/changes.h"
#include "ops/context.h"

#include <set>

/// Settings in, the plain values of the layers below out.
namespace rwheel::cli {

/// The first of these that names a file serves in place of `--cert`.
constexpr std::string_view certificate_variables(Dialect tool) {
    return tool == Dialect::Uv ? "SSL_CERT_FILE" : "SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE";
}

ConsoleOptions console_options(const Settings& settings);
/// All but the cache folder and the command line.
ops::ContextOptions context_options(const Settings& settings, Dialect tool);
ops::ChangeOptions change_options(const Settings& settings);

std::set<spec::PackageName> names_of(const Settings& settings, const Option& option);
std::optional<catalogue::Channel> channel_of(const Settings& settings);
/// Takes uv's names and pip's platform tags.
std::optional<spec::Platform> platform_of(const Settings& settings);
/// Takes `3.12` and pip's `312`.
std::optional<spec::Version> python_version_of(const Settings& settings);
/// `--platform`, `--implementation` and `--abi`.
spec::TagChoice tags_of(const Settings& settings, Dialect dialect);
/// See `index::Options::keyrings`.
std::vector<base::Command> keyrings_of(const Settings& settings, const Invocation& invocation);

} // namespace rwheel::cli
