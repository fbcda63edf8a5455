#include "base/lists.h"
#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/table.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "ops/inspect/freeze.h"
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
            .only_local = settings.is_on(flags::local),
            .only_users = settings.is_on(flags::user),
            .without_required = settings.is_on(flags::not_required),
            .excluded = names_of(settings, flags::exclude),
            .names_as_written = session.dialect() == Dialect::Pip,
            .details = session.wants_details()};
}

std::string as_pins(const Listing& listing) {
    std::string text;
    for (const ops::ListedPackage& package : listing) {
        text += package.satisfied_by.empty() ? fmt::format("{}=={}\n", package.name, package.version) : "";
    }
    return text;
}

std::string as_table(const Listing& listing) {
    std::vector<Row> rows;
    rows.reserve(listing.size());
    for (const ops::ListedPackage& package : listing) {
        rows.push_back({package.name, package.version, package.latest, package.latest_kind, package.editable_location,
                        package.location, package.installer, package.satisfied_by});
    }
    return table(
        {"Package", "Version", "Latest", "Type", "Editable project location", "Location", "Installer", "Satisfied by"},
        rows);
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
    const bool is_outdated = session.settings().is_on(flags::outdated);
    if (is_outdated && session.settings().is_on(flags::uptodate)) {
        throw base::bad_input("--outdated and --uptodate exclude each other", "leave out both to list every package");
    }
    if (is_outdated || session.settings().is_on(flags::uptodate)) {
        listing = ops::with_latest(session.context(), environment, make_request(session, environment),
                                   std::move(listing), is_outdated);
    }
    if (session.wants_json()) {
        session.console().print_json(base::Json::Object{{"packages", as_json(listing)}});
    } else if (chosen == 2) {
        session.console().print_json(as_json(listing));
    } else {
        session.console().print(chosen == 1 ? as_pins(listing) : as_table(listing));
    }
    return 0;
}

int freeze_command(Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const spec::Target& target = environment.interpreter.target;
    Listing listing = ops::list_packages(environment, filter_of(session));
    std::erase_if(listing, [](const ops::ListedPackage& package) { return !package.satisfied_by.empty(); });
    const bool is_pip = session.dialect() == Dialect::Pip;
    for (ops::ListedPackage& package : listing) {
        if (is_pip && !package.editable_location.empty()) {
            package.requirement = ops::editable_requirement(package);
        }
    }
    std::vector<base::Path> files;
    std::ranges::transform(session.settings().all(flags::order_file), std::back_inserter(files), &Value::path);
    std::vector<std::string> lines =
        files.empty() ? std::vector<std::string>() : ops::in_order_of(files, listing, session.console());
    const bool hides_tools = is_pip && !session.settings().is_on(flags::all);
    const std::vector<std::string_view> tools = ops::seeds_for(target.python());
    for (const ops::ListedPackage& package : listing) {
        if (!hides_tools || !base::has(tools, package.name)) {
            lines.push_back(package.requirement);
        }
    }
    if (session.wants_json()) {
        session.console().print_json(base::Json::Object{{"requirements", base::Json::array_of(lines)}});
    } else if (!lines.empty()) {
        session.console().print(base::join(lines, "\n") + "\n");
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
