#include "cli/settings/request.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "cli/options/flags.h"
#include "cli/settings/releases.h"
#include "cli/settings/translate.h"
#include "cli/settings/value.h"
#include "ops/workspace/workspace.h"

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
std::vector<spec::UserRequirement> requirements_in(Session& session, const Option& option, ops::Request& request) {
    std::vector<spec::UserRequirement> all;
    for (const Value& value : session.settings().all(option)) {
        spec::RequirementsFile file = read_requirements(session, value);
        std::ranges::move(std::exchange(file.requirements, {}), std::back_inserter(all));
        request.add(std::move(file));
    }
    return all;
}

/// The requirements that a configuration file holds itself.
std::vector<spec::UserRequirement> written_requirements(const Settings& settings, const Option& option) {
    std::vector<spec::UserRequirement> all;
    for (const Value& value : settings.all(option)) {
        if (value.text.starts_with('@')) {
            continue;
        }
        constexpr std::string_view hash_flag = " --hash=";
        const std::size_t end = std::min(value.text.find(hash_flag), value.text.size());
        all.push_back(value.checked(spec::UserRequirement::parse(value.text.substr(0, end), value.base)));
        all.back().origin = {value.origin};
        for (const std::string_view word : base::split_words(std::string_view(value.text).substr(end))) {
            all.back().hashes.push_back(value.checked(spec::FileHash::parse(word.substr(hash_flag.size() - 1))));
        }
    }
    return all;
}

/// Those of them that are for one package's needs.
std::map<spec::ScopedOverrides::Scope, std::vector<spec::Requirement>> scoped_requirements(const Settings& settings,
                                                                                           const Option& option) {
    std::map<spec::ScopedOverrides::Scope, std::vector<spec::Requirement>> all;
    for (const Value& value : settings.all(option)) {
        if (!value.text.starts_with('@')) {
            continue;
        }
        const auto [name, rest] = *base::split_once(std::string_view(value.text).substr(1), ' ');
        const auto [version, text] = *base::split_once(rest, ' ');
        auto& requirements =
            all[{value.checked(spec::PackageName::parse(name)),
                 version.empty() ? std::nullopt : std::optional(value.checked(spec::Version::parse(version)))}];
        if (!text.empty() && !requirements.emplace_back(value.checked(spec::Requirement::parse(text))).url.empty()) {
            throw base::bad_input(fmt::format("{}: an override for one package cannot name a URL", value.origin),
                                  "give versions, or make it an override for every package");
        }
    }
    return all;
}

/// To exclude a package is to override it with a requirement that never applies.
void exclude(const std::vector<spec::UserRequirement>& excluded, ops::Request& request) {
    for (const spec::UserRequirement& line : excluded) {
        if (!line.name) {
            throw base::bad_input(fmt::format("{}: `{}` is not a package's name", line.origin, line));
        }
        std::erase_if(request.goal.overrides,
                      [&](const spec::UserRequirement& other) { return other.name == line.name; });
        for (auto& [scope, replacements] : request.goal.scoped_overrides.replacements) {
            std::erase_if(replacements, [&](const spec::Requirement& other) { return other.name == line.name; });
        }
        request.goal.overrides.emplace_back(spec::UserRequirement{
            .name = line.name, .marker = *spec::Marker::parse("sys_platform == 'never'"), .origin = line.origin});
    }
}

void apply_borrowed(const Settings& settings, ops::Request& request) {
    std::ranges::move(written_requirements(settings, flags::written_constraints),
                      std::back_inserter(request.goal.constraints));
    std::ranges::move(written_requirements(settings, flags::written_overrides),
                      std::back_inserter(request.goal.overrides));
    std::ranges::move(written_requirements(settings, flags::written_build_constraints),
                      std::back_inserter(request.options.build.constraints));
    request.goal.scoped_overrides.replacements = scoped_requirements(settings, flags::written_overrides);
    for (const auto& [scope, excluded] : scoped_requirements(settings, flags::written_excludes)) {
        std::set<spec::PackageName>& names = request.goal.scoped_overrides.exclusions[scope];
        std::ranges::transform(excluded, std::inserter(names, names.end()), &spec::Requirement::name);
    }
    exclude(written_requirements(settings, flags::written_excludes), request);
    for (const Value& value : settings.all(flags::unsupported_for_package)) {
        request.options.unsupported.push_back({value.checked(spec::PackageName::parse(value.text)), value.origin});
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
    ops::Options& wanted = request.options;
    if (const auto url = settings.find(flags::index_url)) {
        wanted.index_url = index_location(*url);
    }
    for (const Value& url : settings.all(flags::index_url)) {
        request.options.configured_indexes.push_back(index_location(url));
    }
    wanted.no_index = settings.is_on(flags::no_index);

    std::vector<Value> extras = settings.all(flags::index);
    std::ranges::move(settings.all(flags::extra_index_url), std::back_inserter(extras));
    std::ranges::stable_sort(extras, {}, &Value::rank);
    for (const Value& extra : extras) {
        std::string location = index_location(extra);
        const bool local = !base::looks_like_url(location) || base::file_url_path(location);
        base::add_once(extra.rank == Rank::Pip && local ? request.options.wheelhouses : wanted.extra_index_urls,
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

/// `--torch-backend` is what launchers guess, so the user's own `--gpu` overrules it wherever that was set.
void apply_gpu(Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    const auto own = settings.find(flags::gpu);
    const auto backend = settings.find(flags::torch_backend);
    if (own && backend && backend->text != own->text && backend->text != "auto") {
        session.console().note(
            fmt::format("{} {} is overruled by {} ({})", backend->origin, backend->text, own->origin, own->text));
    }
    request.goal.gpu = own ? session.gpu_spec().to_string() : backend.value_or(Value{}).text;
    if (const auto target = settings.find(flags::amd_architecture); target && !own && request.goal.gpu == "auto") {
        request.goal.gpu = target->text;
    }
    request.goal.gpu_is_saved = own && own->rank == Rank::Saved;
    request.goal.channel = channel_of(settings);
    if (const auto retarget = settings.find(flags::retarget)) {
        request.goal.retarget = retarget->boolean();
    }
}

void apply_builds(const Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    request.options.build.isolated = !settings.is_on(flags::no_build_isolation);
    request.options.build.require_hashes = settings.is_on(flags::require_build_hashes);
    request.options.build.not_isolated = names_of(settings, flags::no_build_isolation_package);
    for (const Option* option : {&flags::extra_build_dependencies, &flags::extra_build_variables}) {
        for (const Value& value : settings.all(*option)) {
            auto [package, text] = *base::split_once(value.text, '=');
            const auto name = value.checked(spec::PackageName::parse(package));
            if (option == &flags::extra_build_variables) {
                request.options.build.extra_variables[name].emplace_back(text);
                continue;
            }
            const bool matches_runtime = text.ends_with('!');
            text.remove_suffix(matches_runtime ? 1 : 0);
            const auto requirement = value.checked(spec::Requirement::parse(text));
            request.options.build.extra_requirements[name].emplace_back(text);
            if (matches_runtime) {
                request.options.build.matching_runtime[name].insert(requirement.name);
            }
        }
    }
    for (const Value& value : settings.all(flags::config_settings)) {
        if (!base::contains(value.text, "=")) {
            throw value.invalid("KEY=VALUE");
        }
        request.options.build.config_settings.push_back(value.text);
    }
    if (const auto folder = settings.find(flags::src)) {
        request.options.build.checkouts = folder->path();
    }
    for (const Value& value : settings.all(flags::config_settings_package)) {
        const auto [name, setting] = value.for_package(':', "NAME:KEY=VALUE");
        if (!base::contains(setting.text, "=")) {
            throw value.invalid("NAME:KEY=VALUE");
        }
        request.options.build.config_settings_for[name].push_back(setting.text);
    }
}

void apply_no_editable(Session& session, ops::Request& request) {
    const bool for_all = session.settings().is_on(flags::no_editable);
    const std::set<spec::PackageName> names = names_of(session.settings(), flags::no_editable_package);
    for (auto* lines : {&request.goal.requirements, &request.goal.constraints}) {
        for (spec::UserRequirement& line : *lines) {
            if (!line.source || !line.source->editable || (!for_all && names.empty())) {
                continue;
            }
            const auto folder = base::file_url_path(line.source->url);
            const auto project = line.name || !folder ? std::nullopt : ops::pyproject_in(*folder);
            const auto stated = project ? project->static_dependencies() : std::nullopt;
            const auto name = stated ? stated->name : line.name;
            if (!for_all && !name) {
                throw base::unsupported(
                    fmt::format("`{}` must be built to tell whether --no-editable-package means it", line),
                    "leave out its `-e`, or add `#egg=NAME` to it");
            }
            line.source->editable = !for_all && !names.contains(*name);
        }
    }
}

/// A file's own options rank below flags and above all other settings.
void apply_files(Session& session, const std::function<void(ops::Request&)>& add_inputs, ops::Request& request) {
    ops::Options& wanted = request.options;
    const std::vector<std::string> from_settings = request.options.index_options();
    std::ranges::move(requirements_in(session, flags::constraint, request),
                      std::back_inserter(request.goal.constraints));
    std::ranges::move(requirements_in(session, flags::override_file, request),
                      std::back_inserter(request.goal.overrides));
    request.options.build.constraints = requirements_in(session, flags::build_constraint, request);
    apply_borrowed(session.settings(), request);
    exclude(requirements_in(session, flags::exclude_file, request), request);
    add_inputs(request);
    ops::refuse_conda_paths(request.goal.requirements);
    apply_no_editable(session, request);
    limit_to_explicit_prereleases(session.settings(), request);
    for (const auto& [url, origin] : wanted.index_origins) {
        session.note_index({url, origin.to_string(), Rank::File});
    }

    if (const auto url = session.settings().find(flags::index_url); url && url->rank == Rank::Flag) {
        wanted.index_url = index_location(*url);
    }
    if (wanted.no_index) {
        wanted.extra_index_urls.clear();
        request.options.wheelhouses.clear();
    }
    request.options.indexes_from_files = request.options.index_options();
    std::erase_if(request.options.indexes_from_files,
                  [&](const std::string& url) { return base::has(from_settings, url); });
}

ops::Request whole_request(Session& session, const std::function<void(ops::Request&)>& add_inputs) {
    ops::Request request = request_options(session);
    request.options.follows_uv_sources =
        session.dialect() != Dialect::Pip && !session.settings().is_on(flags::no_sources);
    apply_gpu(session, request);
    apply_files(session, add_inputs, request);
    request.options.settings = fmt::format("{}\n{}", static_cast<int>(session.dialect()), session.settings().used());
    return request;
}

} // namespace

ops::Request request_options(const Session& session) {
    const Settings& settings = session.settings();
    ops::Request request;
    request.goal.exact = settings.is_on(flags::exact);
    request.options.index_strategy = index_strategy_of(session);
    request.options.python_version = python_version_of(settings);
    request.options.python_platform = platform_of(settings);
    request.options.tags = tags_of(settings, session.dialect());
    // People ask for pip's older resolver to get past a conflict.
    const auto is_legacy = [](const Value& value) { return value.one_of({"legacy-resolver", "legacy-certs"}) == 0; };
    request.options.is_lenient = std::ranges::count_if(settings.all(flags::use_deprecated), is_legacy) > 0;
    request.options.insists = base::equals_ignoring_case(settings.text(flags::verify), "warn");
    request.goal.no_dependencies = settings.is_on(flags::no_deps);
    request.goal.only_dependencies = settings.is_on(flags::only_deps);
    request.options.without_uv_sources = names_of(settings, flags::no_sources_package);
    request.options.require_hashes = settings.is_on(flags::require_hashes);
    if (request.goal.only_dependencies &&
        (request.goal.no_dependencies || settings.find(flags::requirement) || settings.find(flags::group))) {
        throw base::bad_input("--only-deps is for packages that are named, and not for --no-deps, -r or --group",
                              "give those in a command of their own");
    }
    apply_indexes(settings, request);
    apply_builds(session, request);
    choose_releases(session, request);
    return request;
}

ops::Request settings_request(Session& session) {
    return whole_request(session, [](ops::Request&) {});
}

ops::Request make_request(Session& session, const env::Environment& environment, Named named) {
    ops::Request whole = whole_request(session, [&](ops::Request& request) {
        // pip gives its settings only to what the command line names.
        if (session.dialect() == Dialect::Pip) {
            const std::vector<std::string> settings = std::exchange(request.options.build.config_settings, {});
            std::ranges::for_each(named.requirements, [&](auto& line) { line.config_settings = settings; });
        }
        for (const spec::UserRequirement& line : named.requirements) {
            if (request.goal.upgrade_requested && line.name) {
                request.goal.typed_upgrades.insert(*line.name);
            }
        }
        request.goal.requirements.assign(named.requirements.begin(), named.requirements.end());
        ops::add_inputs(session.context(), named.inputs, environment.interpreter, request);
    });
    if (!whole.goal.requirements.empty()) {
        // One file's index is not named for another's packages, or for those that are typed.
        const auto& lines = whole.goal.requirements;
        if (std::ranges::all_of(lines, [&](const auto& it) { return it.origin.file == lines.front().origin.file; })) {
            whole.options.named_indexes = whole.options.indexes_from_files;
        }
        for (const Option* option : {&flags::index_url, &flags::index, &flags::extra_index_url, &flags::find_links}) {
            for (const Value& value : session.settings().all(*option)) {
                if (value.rank == Rank::Flag) {
                    whole.options.named_indexes.push_back(option == &flags::find_links ? value.location()
                                                                                       : index_location(value));
                }
            }
        }
    }
    return whole;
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
