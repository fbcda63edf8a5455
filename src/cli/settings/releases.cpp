#include "cli/settings/releases.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/text.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"

#include <algorithm>
#include <array>

namespace rwheel::cli {
namespace {

using spec::Prereleases;

/// Later choices override earlier ones, so they come from the weakest source up, and flags in their order.
std::vector<Arguments::Given> in_order(const Session& session, const std::vector<const Option*>& options) {
    std::vector<Arguments::Given> choices;
    for (const Option* option : options) {
        for (Value& value : session.settings().all(*option)) {
            if (value.rank != Rank::Flag) {
                choices.push_back({option, std::move(value)});
            }
        }
    }
    std::ranges::stable_sort(choices, std::greater{}, [](const Arguments::Given& each) { return each.value.rank; });
    std::ranges::copy_if(session.arguments().options, std::back_inserter(choices),
                         [&](const Arguments::Given& each) { return base::has(options, each.option); });
    return choices;
}

void choose_formats(const Session& session, spec::FileOptions& wanted) {
    std::vector<const Option*> options{&flags::only_binary, &flags::no_binary, &flags::no_build};
    if (session.command().is_for_project()) {
        options.insert(options.end(),
                       {&flags::no_wheels, &flags::no_builds, &flags::no_binary_package, &flags::no_build_package});
    }
    for (const auto& [option, value] : in_order(session, options)) {
        const std::string names = !option->is_switch() ? value.text : value.boolean() ? ":all:" : "";
        if (names.empty()) {
            continue;
        }
        if (option == &flags::no_binary || option == &flags::no_wheels || option == &flags::no_binary_package) {
            wanted.formats.no_binary(names);
        } else {
            wanted.formats.only_binary(names);
        }
    }
    wanted.prefer_binary = session.settings().is_on(flags::prefer_binary);
}

Prereleases uv_mode(const Value& value) {
    using enum Prereleases;
    return std::array{Allowed, Refused, Refused, IfNeeded, IfNeeded}.at(
        value.one_of({"allow", "disallow", "explicit", "if-necessary", "if-necessary-or-explicit"}));
}

void choose_prereleases(const Session& session, spec::PerPackage<Prereleases>& choice) {
    for (const auto& [option, value] :
         in_order(session, {&flags::pre, &flags::prerelease, &flags::all_releases, &flags::only_final})) {
        if (option == &flags::pre) {
            choice.choose(Prereleases::Allowed, value.boolean() ? ":all:" : ":none:");
        } else if (option == &flags::prerelease) {
            choice.choose(uv_mode(value), ":all:");
        } else {
            choice.choose(option == &flags::all_releases ? Prereleases::Allowed : Prereleases::Refused, value.text);
        }
    }
    for (const auto& [option, value] : in_order(session, {&flags::prerelease_package})) {
        const auto [name, mode] = value.for_package('=', option->value);
        choice.set(name, uv_mode(mode));
    }
}

void choose_dates(const Session& session, ops::Request& request) {
    if (const auto cutoff = session.settings().find(flags::exclude_newer); cutoff && cutoff->text != "false") {
        request.options.exclude_newer = parse_cutoff(*cutoff, base::unix_time());
    }
    for (const auto& [option, value] : in_order(session, {&flags::exclude_newer_package})) {
        const auto [name, cutoff] = value.for_package('=', option->value);
        request.options.exclude_newer_for[name] =
            cutoff.text == "false" ? std::nullopt : std::optional(parse_cutoff(cutoff, base::unix_time()));
    }
}

void choose_upgrades(const Settings& settings, ops::Request& request) {
    request.goal.upgrade_requested = settings.is_on(flags::upgrade);
    const auto strategy = settings.find(flags::upgrade_strategy);
    request.goal.upgrade.all =
        strategy && strategy->one_of({"only-if-needed", "eager"}) == 1 && request.goal.upgrade_requested;
    for (const Value& value : settings.all(flags::upgrade_package)) {
        const auto limit = spec::UserRequirement::from(value.checked(spec::Requirement::parse(value.text))).value();
        request.goal.upgrade.names.insert(*limit.name);
        if (value.rank == Rank::Flag) {
            request.goal.typed_upgrades.insert(*limit.name);
        }
        if (!limit.specifier.empty()) {
            request.goal.constraints.push_back(limit);
        }
    }
    request.goal.reinstall = {settings.is_on(flags::reinstall), names_of(settings, flags::reinstall_package)};
}

} // namespace

void choose_releases(const Session& session, ops::Request& request) {
    const Settings& settings = session.settings();
    choose_formats(session, request.options);
    choose_prereleases(session, request.options.prereleases);
    choose_dates(session, request);
    choose_upgrades(settings, request);
    if (const auto resolution = settings.find(flags::resolution)) {
        using enum resolver::Preference;
        request.options.preference =
            std::array{Highest, LowestDirect, Lowest}.at(resolution->one_of({"highest", "lowest-direct", "lowest"}));
    }
    request.options.python_bounds = settings.is_on(flags::ignore_requires_python) ? spec::PythonBounds::None
                                    : session.dialect() == Dialect::Pip           ? spec::PythonBounds::Both
                                                                                  : spec::PythonBounds::Lower;
}

void limit_to_explicit_prereleases(const Settings& settings, ops::Request& request) {
    const auto mode_for = [&](const spec::PackageName& name) {
        for (const Value& value : settings.all(flags::prerelease_package)) {
            if (const auto [package, mode] = value.for_package('=', flags::prerelease_package.value); package == name) {
                return mode.text;
            }
        }
        return settings.text(flags::prerelease);
    };
    const auto names_prerelease = [](const spec::Specifier& clause) {
        return clause.op() != spec::Operator::NotEqual && clause.version() && clause.version()->is_prerelease();
    };
    for (const auto* lines : {&request.goal.requirements, &request.goal.constraints, &request.goal.overrides}) {
        for (const spec::UserRequirement& line : *lines) {
            if (line.name && std::ranges::any_of(line.specifier.clauses(), names_prerelease) &&
                base::equals_ignoring_case(mode_for(*line.name), "explicit")) {
                request.options.prereleases.set(*line.name, Prereleases::Allowed);
            }
        }
    }
}

} // namespace rwheel::cli
