#include "base/lists.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/table.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "ops/inspect/listing.h"
#include "ops/inspect/versions.h"
#include "ops/seeds.h"

namespace rwheel::cli {
namespace {

using Listing = std::vector<ops::ListedPackage>;

ops::ListFilter filter_of(const Session& session) {
    const Settings& settings = session.settings();
    return {.only_editable = settings.is_on(flags::only_editable),
            .without_editable = settings.is_on(flags::exclude_editable),
            .without_inherited = settings.is_on(flags::local) || settings.is_on(flags::user),
            .without_required = settings.is_on(flags::not_required),
            .excluded = names_of(settings, flags::exclude),
            .names_as_written = session.dialect() == Dialect::Pip};
}

std::string as_requirements(const Listing& listing) {
    std::string text;
    for (const ops::ListedPackage& package : listing) {
        text += package.satisfied_by.empty() ? package.requirement + "\n" : "";
    }
    return text;
}

std::string as_table(const Listing& listing) {
    std::vector<Row> rows;
    rows.reserve(listing.size());
    for (const ops::ListedPackage& package : listing) {
        rows.push_back(
            {package.name, package.version, package.latest, package.editable_location, package.satisfied_by});
    }
    return table({"Package", "Version", "Latest", "Editable project location", "Satisfied by"}, rows);
}

base::Json as_json(const Listing& listing) {
    return base::Json::array_of(listing, [](const ops::ListedPackage& package) { return package.to_json(); });
}

} // namespace

int list_command(Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const auto format = session.settings().find(flags::list_format);
    const std::size_t chosen = format ? format->one_of({"columns", "freeze", "json"}) : 0;
    Listing listing = ops::list_packages(environment, filter_of(session));
    if (session.settings().is_on(flags::outdated)) {
        listing = ops::outdated(session.context(), environment, make_request(session, environment), std::move(listing));
    }
    if (session.wants_json()) {
        session.console().print_json(base::Json::Object{{"packages", as_json(listing)}});
    } else if (chosen == 2) {
        session.console().print_json(as_json(listing));
    } else {
        session.console().print(chosen == 1 ? as_requirements(listing) : as_table(listing));
    }
    return 0;
}

int freeze_command(Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const spec::Target& target = environment.interpreter.target;
    Listing listing = ops::list_packages(environment, filter_of(session));
    const bool hides_tools = session.dialect() == Dialect::Pip && !session.settings().is_on(flags::all);
    const std::vector<std::string_view> tools = ops::seeds_for(target.python());
    std::erase_if(listing, [&](const ops::ListedPackage& package) {
        return (hides_tools && base::has(tools, package.name)) || !package.satisfied_by.empty();
    });
    if (session.wants_json()) {
        const auto line = [](const ops::ListedPackage& package) { return package.requirement; };
        session.console().print_json(base::Json::Object{{"requirements", base::Json::array_of(listing, line)}});
    } else {
        session.console().print(as_requirements(listing));
    }
    return 0;
}

int index_versions_command(Session& session) {
    const spec::PackageName name = session.names().front();
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    session.print(ops::available_versions(session.context(), environment, make_request(session, environment), name));
    return 0;
}

} // namespace rwheel::cli
