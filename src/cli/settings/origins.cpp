#include "cli/settings/origins.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

/// The part of a location that a message about it must have. Files may lie anywhere on an index's server.
std::string mark_of(const Value& value) {
    const auto named = base::split_once(value.text, '=');
    const std::string text =
        base::without_credentials(named && !base::contains(named->first, ":") ? named->second : value.text);
    if (const auto path = base::file_url_path(text)) {
        return base::to_portable_text(*path);
    }
    return std::string(base::looks_like_url(text) ? base::url_server(text) : std::string_view(text));
}

std::vector<Value> from_variables(std::string_view names) {
    std::vector<Value> values;
    for (const std::string_view name : base::split_words(names)) {
        if (std::string text = base::variable(name).value_or(""); !text.empty()) {
            values.push_back({std::move(text), std::string(name), Rank::Variable});
        }
    }
    return values;
}

} // namespace

base::Error with_origins(base::Error error, const Settings& settings, Dialect tool, std::vector<Value> indexes) {
    const std::string message = error.message();
    const bool is_network = error.kind() == base::ErrorKind::Network;
    const auto tell = [&](std::string_view subject, const Value& value) {
        if (value.rank != Rank::Flag && !base::contains(error.message(), value.origin)) {
            error = error.with_detail(fmt::format("{} is set by {}", subject, value.origin));
        }
    };
    const auto tell_option = [&](std::string_view subject, const Option& option, std::string_view otherwise = "") {
        const auto value = settings.find(option);
        for (const Value& each : value ? std::vector{*value} : from_variables(otherwise)) {
            tell(subject, each);
        }
    };

    std::ranges::move(settings.strongest(flags::index_url), std::back_inserter(indexes));
    for (const Option* option : {&flags::index, &flags::extra_index_url, &flags::find_links}) {
        std::ranges::move(settings.all(*option), std::back_inserter(indexes));
    }
    for (const Value& index : indexes) {
        if (const std::string mark = mark_of(index); mark.size() > 1 && base::contains(message, mark)) {
            tell(fmt::format("the index {}", base::without_credentials(index.text)), index);
        }
    }
    for (const Option* option :
         {&flags::catalog, &flags::cache_dir, &flags::machine, &flags::python_mirror, &flags::python_list}) {
        if (const auto value = settings.find(*option);
            value && error.kind() != base::ErrorKind::NotFound && base::contains(message, mark_of(*value))) {
            tell(fmt::format("`{}`", mark_of(*value)), *value);
        }
    }
    if (error.kind() == base::ErrorKind::NotFound && settings.is_on(flags::no_index)) {
        tell_option("--no-index", flags::no_index);
    }
    if (!is_network) {
        return error;
    }
    for (const Value& mirror : settings.all(flags::mirror)) {
        if (const std::string_view from = base::split(mirror.text, '=').front(); base::contains(message, from)) {
            tell(fmt::format("the mirror of {}", from), mirror);
        }
    }
    if (settings.is_on(flags::offline)) {
        tell_option("--offline", flags::offline);
        return error;
    }
    tell_option("the proxy", flags::proxy, "https_proxy HTTPS_PROXY http_proxy all_proxy ALL_PROXY");
    if (error.is_of_certificate) {
        tell_option("the file of trusted certificates", flags::cert, certificate_variables(tool));
        tell_option("the client's certificate", flags::client_cert);
    }
    return error;
}

} // namespace rwheel::cli
