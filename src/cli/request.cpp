#include "cli/request.h"

#include "base/console.h"
#include "base/files.h"
#include "base/format.h"
#include "base/system.h"
#include "base/text.h"
#include "base/url_text.h"
#include "cli/cutoff.h"
#include "cli/flags.h"
#include "cli/translate.h"

#include <algorithm>
#include <array>

namespace rwheel::cli {
namespace {

spec::RequirementsFile read_requirements(Session& session, const Value& file) {
    const spec::RequirementsReader reader{.read =
                                              [&](const std::string& location) {
                                                  if (location == "-") {
                                                      return base::read_standard_input();
                                                  }
                                                  const auto local = base::looks_like_url(location)
                                                                         ? base::file_url_path(location)
                                                                         : base::to_path(location);
                                                  return local ? base::read_file(*local)
                                                               : session.context().client().text(location);
                                              },
                                          .variable = [](const std::string& name) { return base::variable(name); },
                                          .exists = [](const base::Path& path) { return base::exists(path); }};
    auto result = spec::RequirementsFile::read(
        file.base.empty() && !file.text.starts_with('~') ? file.text : file.location(), reader);
    spec::RequirementsFile read = file.rank == Rank::Flag ? std::move(result).value() : file.checked(std::move(result));
    for (const std::string& warning : std::exchange(read.warnings, {})) {
        session.console().warning(warning);
    }
    return read;
}

/// The requirements in the files that `option` names; their index options go to `wanted`, as in pip.
std::vector<spec::UserRequirement> requirements_in(Session& session, const Option& option,
                                                   spec::RequirementsFile& wanted) {
    std::vector<spec::UserRequirement> all;
    for (const Value& value : session.settings().all(option)) {
        spec::RequirementsFile file = read_requirements(session, value);
        std::ranges::move(std::exchange(file.requirements, {}), std::back_inserter(all));
        wanted.append(std::move(file));
    }
    return all;
}

/// uv lets an index have a name, as in `pytorch=https://...`.
std::string index_location(Value value) {
    if (const auto named = base::split_once(value.text, '='); named && spec::PackageName::parse(named->first)) {
        value.text = std::string(named->second);
    }
    return value.location();
}

void add_once(std::vector<std::string>& list, std::string item) {
    if (std::ranges::find(list, item) == list.end()) {
        list.push_back(std::move(item));
    }
}

/// A requirements file's own options rank below flags and above all other settings.
void apply_indexes(const Settings& settings, ops::Request& request) {
    spec::RequirementsFile& wanted = request.wanted;
    if (const auto url = settings.find(flags::index_url); url && (url->rank == Rank::Flag || !wanted.index_url)) {
        wanted.index_url = index_location(*url);
    }
    wanted.no_index = wanted.no_index || settings.is_on(flags::no_index);

    std::vector<Value> extras = settings.all(flags::index);
    std::ranges::move(settings.all(flags::extra_index_url), std::back_inserter(extras));
    for (std::string& url : std::exchange(wanted.extra_index_urls, {})) {
        extras.push_back({std::move(url)});
    }
    std::ranges::stable_sort(extras, {}, &Value::rank);
    for (const Value& extra : extras) {
        std::string location = index_location(extra);
        const bool local = !base::looks_like_url(location) || base::file_url_path(location);
        if (!wanted.no_index) {
            add_once(extra.rank == Rank::Pip && local ? request.wheelhouses : wanted.extra_index_urls,
                     std::move(location));
        }
    }
    for (const Value& links : settings.all(flags::find_links)) {
        // pip passes over a configured folder that is gone, and so must a tool that borrows its configuration.
        if (links.rank != Rank::Pip || base::looks_like_url(links.text) || base::exists(links.path())) {
            add_once(wanted.find_links, links.location());
        }
    }
}

resolver::IndexStrategy index_strategy_of(const Session& session) {
    using enum resolver::IndexStrategy;
    const auto value = session.settings().find(flags::index_strategy);
    if (!value) {
        // Whoever believes that they are running pip expects its pooled indexes.
        return session.dialect() == Dialect::Pip ? UnsafeBestMatch : FirstIndex;
    }
    if (value->text == "unsafe-any-match") {
        return UnsafeFirstMatch;
    }
    return std::array{FirstIndex, UnsafeFirstMatch, UnsafeBestMatch}.at(
        value->one_of({"first-index", "unsafe-first-match", "unsafe-best-match"}));
}

/// Later choices override earlier ones, so they are applied from the weakest source up, and flags in their order.
void apply_formats(const Session& session, spec::FormatControl& formats) {
    std::vector<Arguments::Given> choices;
    for (const Option* option : {&flags::only_binary, &flags::no_binary}) {
        for (Value& value : session.settings().all(*option)) {
            if (value.rank != Rank::Flag) {
                choices.push_back({option, std::move(value)});
            }
        }
    }
    std::ranges::stable_sort(choices, std::greater{}, [](const Arguments::Given& each) { return each.value.rank; });
    std::ranges::copy(session.arguments().options, std::back_inserter(choices));

    spec::FormatControl chosen;
    for (const auto& [option, value] : choices) {
        if (option == &flags::no_binary) {
            chosen.no_binary(value.text);
        } else if (option == &flags::only_binary || option == &flags::no_build) {
            chosen.only_binary(option->is_switch() ? ":all:" : value.text);
        }
    }
    chosen.merge(formats);
    formats = std::move(chosen);
}

void apply_versions(const Settings& settings, ops::Request& request) {
    request.upgrade_requested = settings.is_on(flags::upgrade);
    const auto strategy = settings.find(flags::upgrade_strategy);
    request.upgrade.all = strategy && strategy->one_of({"only-if-needed", "eager"}) == 1 && request.upgrade_requested;
    for (const Value& value : settings.all(flags::upgrade_package)) {
        const auto limit = spec::UserRequirement::from(value.checked(spec::Requirement::parse(value.text))).value();
        request.upgrade.names.insert(*limit.name);
        if (!limit.specifier.empty()) {
            request.wanted.constraints.push_back(limit);
        }
    }
    request.reinstall = {settings.is_on(flags::reinstall), names_of(settings, flags::reinstall_package)};

    const auto prerelease = settings.find(flags::prerelease);
    const bool allowed = prerelease && prerelease->one_of({"allow", "if-necessary", "if-necessary-or-explicit"}) == 0;
    request.wanted.prereleases = request.wanted.prereleases || allowed || settings.is_on(flags::pre);
    if (const auto resolution = settings.find(flags::resolution); resolution && resolution->text != "highest") {
        throw resolution->invalid("highest").with_hint("rwheel always prefers the newest versions; limit them with -c");
    }
    if (const auto cutoff = settings.find(flags::exclude_newer)) {
        request.exclude_newer = parse_cutoff(*cutoff, base::unix_time());
    }
}

/// `--torch-backend` is what launchers guess, so the user's own `--gpu` overrules it wherever that was set.
void apply_gpu(const Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    const auto own = settings.find(flags::gpu);
    const auto backend = settings.find(flags::torch_backend);
    if (own && backend && backend->text != own->text && backend->text != "auto") {
        session.console().note(
            fmt::format("{} {} is overruled by {} ({})", backend->origin, backend->text, own->origin, own->text));
    }
    request.gpu = own ? own->text : backend.value_or(Value{}).text;
    request.gpu_is_saved = own && own->rank == Rank::Saved;
    request.channel = channel_of(settings);
    request.retarget = settings.is_on(flags::retarget);
}

} // namespace

ops::Request read_inputs(Session& session, Operands operands) {
    ops::Request request;
    std::vector<Value> files = session.settings().all(flags::requirement);
    for (const std::string& operand : session.arguments().operands) {
        if (operands == Operands::Files) {
            files.push_back({operand});
        } else if (operand.ends_with(".txt") && base::is_file(base::to_path(operand))) {
            throw base::bad_input(fmt::format("`{}` is a file, not a package", operand),
                                  fmt::format("use `-r {}`", operand));
        } else if (!base::trim(operand).empty()) {
            request.wanted.requirements.push_back(spec::UserRequirement::parse(operand).value());
        }
    }
    for (const Value& editable : session.settings().all(flags::editable)) {
        request.wanted.requirements.push_back(spec::UserRequirement::parse_editable(editable.text).value());
    }
    if (files.empty() && request.wanted.requirements.empty()) {
        throw base::bad_input(operands == Operands::Files ? "no file was named" : "no package was named",
                              "give a requirements file with -r, or see --help for examples");
    }
    for (const Value& file : files) {
        request.wanted.append(read_requirements(session, file));
    }
    return request;
}

ops::Request with_settings(Session& session, ops::Request request) {
    const Settings& settings = session.settings();
    spec::RequirementsFile& wanted = request.wanted;
    std::ranges::move(requirements_in(session, flags::constraint, wanted), std::back_inserter(wanted.constraints));
    request.overrides = requirements_in(session, flags::override_file, wanted);
    request.build.constraints = requirements_in(session, flags::build_constraint, wanted);
    request.build.isolated = !settings.is_on(flags::no_build_isolation);
    for (const Value& value : settings.all(flags::config_settings)) {
        if (!base::contains(value.text, "=")) {
            throw value.invalid("KEY=VALUE");
        }
        request.build.config_settings.push_back(value.text);
    }

    apply_indexes(settings, request);
    request.index_strategy = index_strategy_of(session);
    apply_formats(session, wanted.formats);
    apply_versions(settings, request);
    apply_gpu(session, request);
    wanted.prefer_binary = wanted.prefer_binary || settings.is_on(flags::prefer_binary);
    wanted.require_hashes = wanted.require_hashes || settings.is_on(flags::require_hashes);
    request.dependencies = !settings.is_on(flags::no_deps);
    request.exact = settings.is_on(flags::exact);
    request.python_version = python_version_of(settings);
    request.python_platform = platform_of(settings);
    return request;
}

} // namespace rwheel::cli
