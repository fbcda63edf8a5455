#include "cli/settings/request.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"
#include "cli/settings/value.h"

#include <algorithm>
#include <array>

namespace rwheel::cli {
namespace {

spec::RequirementsFile read_requirements(Session& session, const Value& file) {
    try {
        return ops::read_requirements(session.context(), file.shown_location());
    } catch (const base::Error& error) {
        throw file.rank == Rank::Flag ? error : error.within(file.origin);
    }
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

/// The requirements that a configuration file holds itself.
std::vector<spec::UserRequirement> written_requirements(const Settings& settings, const Option& option) {
    std::vector<spec::UserRequirement> all;
    for (const Value& value : settings.all(option)) {
        all.push_back(value.checked(spec::UserRequirement::parse(value.text, value.base)));
        all.back().origin = {value.origin};
    }
    return all;
}

/// To exclude a package is to override it with a requirement that never applies.
void exclude(const std::vector<spec::UserRequirement>& excluded, ops::Request& request) {
    for (const spec::UserRequirement& line : excluded) {
        if (!line.name) {
            throw base::bad_input(fmt::format("{}: `{}` is not a package's name", line.origin, line));
        }
        std::erase_if(request.overrides, [&](const spec::UserRequirement& other) { return other.name == line.name; });
        request.overrides.push_back(
            {.name = line.name, .marker = *spec::Marker::parse("sys_platform == 'never'"), .origin = line.origin});
    }
}

void apply_borrowed(const Settings& settings, ops::Request& request) {
    std::ranges::move(written_requirements(settings, flags::written_constraints),
                      std::back_inserter(request.wanted.constraints));
    std::ranges::move(written_requirements(settings, flags::written_overrides), std::back_inserter(request.overrides));
    std::ranges::move(written_requirements(settings, flags::written_build_constraints),
                      std::back_inserter(request.build.constraints));
    exclude(written_requirements(settings, flags::written_excludes), request);
    for (const Option* option : {&flags::unsupported_for_package, &flags::unsupported_for_build}) {
        for (const Value& value : settings.all(*option)) {
            request.unsupported.push_back({value.checked(spec::PackageName::parse(value.text)), value.origin,
                                           option == &flags::unsupported_for_build});
        }
    }
}

/// uv lets an index have a name, as in `pytorch=https://...`.
std::string index_location(Value value) {
    if (const auto named = base::split_once(value.text, '='); named && spec::PackageName::parse(named->first)) {
        value.text = std::string(named->second);
    }
    const std::string_view host = base::split(value.text, '/').front();
    if (value.rank == Rank::Flag && base::contains(host, ".") && host.find_first_of(":\\") == std::string_view::npos &&
        !host.starts_with('.') && !base::exists(value.path())) {
        throw value.invalid("a URL or a folder").with_hint(fmt::format("did you mean `https://{}`?", value.text));
    }
    return value.location();
}

void apply_indexes(const Settings& settings, ops::Request& request) {
    spec::RequirementsFile& wanted = request.wanted;
    if (const auto url = settings.find(flags::index_url)) {
        wanted.index_url = index_location(*url);
    }
    for (const Value& url : settings.all(flags::index_url)) {
        request.configured_indexes.push_back(index_location(url));
    }
    wanted.no_index = settings.is_on(flags::no_index);

    std::vector<Value> extras = settings.all(flags::index);
    std::ranges::move(settings.all(flags::extra_index_url), std::back_inserter(extras));
    std::ranges::stable_sort(extras, {}, &Value::rank);
    for (const Value& extra : extras) {
        std::string location = index_location(extra);
        const bool local = !base::looks_like_url(location) || base::file_url_path(location);
        base::add_once(extra.rank == Rank::Pip && local ? request.wheelhouses : wanted.extra_index_urls,
                       std::move(location));
    }
    for (const Value& links : settings.all(flags::find_links)) {
        // pip passes over a configured folder that is gone, and so must a tool that borrows its configuration.
        if (links.rank != Rank::Pip || base::looks_like_url(links.text) || base::exists(links.path())) {
            base::add_once(wanted.find_links, links.location());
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

    for (const auto& [option, value] : choices) {
        if (option == &flags::no_binary) {
            formats.no_binary(value.text);
        } else if (option == &flags::only_binary || option == &flags::no_build) {
            formats.only_binary(option->is_switch() ? ":all:" : value.text);
        }
    }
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
    request.wanted.prereleases = allowed || settings.is_on(flags::pre);
    if (const auto resolution = settings.find(flags::resolution); resolution && resolution->text != "highest") {
        throw resolution->invalid("highest").with_hint("rwheel always prefers the newest versions; limit them with -c");
    }
    if (const auto cutoff = settings.find(flags::exclude_newer)) {
        request.exclude_newer = parse_cutoff(*cutoff, base::unix_time());
    }
}

/// `--torch-backend` is what launchers guess, so the user's own `--gpu` overrules it wherever that was set.
void apply_gpu(Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    const auto own = settings.find(flags::gpu);
    const auto backend = settings.find(flags::torch_backend);
    if (own && backend && backend->text != own->text && backend->text != "auto") {
        session.console().note(
            fmt::format("{} {} is overruled by {} ({})", backend->origin, backend->text, own->origin, own->text));
    }
    request.gpu = own ? session.gpu_spec().to_string() : backend.value_or(Value{}).text;
    request.gpu_is_saved = own && own->rank == Rank::Saved;
    request.channel = channel_of(settings);
    if (const auto retarget = settings.find(flags::retarget)) {
        request.retarget = retarget->boolean();
    }
}

void apply_builds(const Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    request.build.isolated = !settings.is_on(flags::no_build_isolation);
    request.build.not_isolated = names_of(settings, flags::no_build_isolation_package);
    for (const Option* option : {&flags::extra_build_dependencies, &flags::extra_build_variables}) {
        for (const Value& value : settings.all(*option)) {
            auto [package, text] = *base::split_once(value.text, '=');
            const auto name = value.checked(spec::PackageName::parse(package));
            if (option == &flags::extra_build_variables) {
                request.build.extra_variables[name].emplace_back(text);
                continue;
            }
            const bool matches_runtime = text.ends_with('!');
            text.remove_suffix(matches_runtime ? 1 : 0);
            const auto requirement = value.checked(spec::Requirement::parse(text));
            request.build.extra_requirements[name].emplace_back(text);
            if (matches_runtime) {
                request.build.matching_runtime[name].insert(requirement.name);
            }
        }
    }
    for (const Value& value : settings.all(flags::config_settings)) {
        if (!base::contains(value.text, "=")) {
            throw value.invalid("KEY=VALUE");
        }
        request.build.config_settings.push_back(value.text);
    }
    if (const auto folder = settings.find(flags::src)) {
        request.build.checkouts = folder->path();
    }
    apply_formats(session, request.wanted.formats);
    request.wanted.prefer_binary = settings.is_on(flags::prefer_binary);
}

/// A file's own options rank below flags and above all other settings.
void apply_files(Session& session, const std::function<void(ops::Request&)>& add_inputs, ops::Request& request) {
    spec::RequirementsFile& wanted = request.wanted;
    const std::vector<std::string> from_settings = request.index_options();
    std::ranges::move(requirements_in(session, flags::constraint, wanted), std::back_inserter(wanted.constraints));
    request.overrides = requirements_in(session, flags::override_file, wanted);
    request.build.constraints = requirements_in(session, flags::build_constraint, wanted);
    apply_borrowed(session.settings(), request);
    exclude(requirements_in(session, flags::exclude_file, wanted), request);
    add_inputs(request);
    for (auto* lines : {&wanted.requirements, &wanted.constraints}) {
        for (spec::UserRequirement& line : *lines) {
            if (line.source && line.source->editable && session.settings().is_on(flags::no_editable)) {
                line.source->editable = false;
            }
        }
    }

    if (const auto url = session.settings().find(flags::index_url); url && url->rank == Rank::Flag) {
        wanted.index_url = index_location(*url);
    }
    if (wanted.no_index) {
        wanted.extra_index_urls.clear();
        request.wheelhouses.clear();
    }
    request.indexes_from_files = request.index_options();
    std::erase_if(request.indexes_from_files, [&](const std::string& url) { return base::has(from_settings, url); });
}

ops::Request whole_request(Session& session, const std::function<void(ops::Request&)>& add_inputs) {
    ops::Request request = request_options(session);
    request.follows_uv_sources = session.dialect() != Dialect::Pip && !session.settings().is_on(flags::no_sources);
    apply_gpu(session, request);
    apply_files(session, add_inputs, request);
    request.settings = fmt::format("{}\n{}", static_cast<int>(session.dialect()), session.settings().used());
    return request;
}

} // namespace

ops::Request request_options(const Session& session) {
    const Settings& settings = session.settings();
    ops::Request request{.exact = settings.is_on(flags::exact),
                         .index_strategy = index_strategy_of(session),
                         .python_version = python_version_of(settings),
                         .python_platform = platform_of(settings)};
    request.insists = settings.text(flags::verify) == "warn";
    request.no_dependencies = settings.is_on(flags::no_deps);
    request.wanted.require_hashes = settings.is_on(flags::require_hashes);
    apply_indexes(settings, request);
    apply_builds(session, request);
    apply_versions(settings, request);
    return request;
}

ops::Request settings_request(Session& session) {
    return whole_request(session, [](ops::Request&) {});
}

ops::Request make_request(Session& session, const env::Environment& environment, Named named) {
    return whole_request(session, [&](ops::Request& request) {
        request.wanted.requirements = std::move(named.requirements);
        ops::add_inputs(session.context(), named.inputs, environment.interpreter, request);
    });
}

bool can_reread(const Session& session, const Named& named) {
    std::vector<std::string> files = named.inputs.files;
    for (const Option* option :
         {&flags::constraint, &flags::override_file, &flags::build_constraint, &flags::exclude_file}) {
        std::ranges::transform(session.settings().all(*option), std::back_inserter(files), &Value::location);
    }
    return std::ranges::all_of(files, [](const std::string& it) {
        return it == "-" || base::looks_like_url(it) || (base::is_file(base::to_path(it)) && !it.starts_with("/dev/"));
    });
}

} // namespace rwheel::cli
