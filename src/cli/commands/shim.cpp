#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/settings/request.h"
#include "cli/settings/saved.h"
#include "cli/settings/translate.h"
#include "ops/deferred/worker.h"
#include "ops/shim/pip_shim.h"
#include "ops/shim/record.h"

namespace rwheel::cli {
namespace {

std::string describe(const base::Json& saved) {
    std::vector<std::string> parts;
    for (const auto& [key, value] : saved.members()) {
        parts.push_back(value.text() == "true" ? fmt::format("--{}", key)
                        : value.text() == "false"
                            ? fmt::format("--no-{}", key)
                            : fmt::format("--{} {}", key == flags::mirror.key ? "mirror" : key, value.text()));
    }
    return parts.empty() ? "" : fmt::format(", with {}", base::join(parts, " "));
}

bool is_about_environment(const Settings& settings) {
    const auto python = settings.find(flags::python);
    return !settings.find(flags::uv) || (python && python->rank == Rank::Flag);
}

/// A launcher's page gives one path for every system, so Windows's `.exe` may be left out.
std::optional<base::Path> uv_path(const Settings& settings) {
    const auto uv = settings.find(flags::uv);
    if (!uv) {
        return std::nullopt;
    }
    base::Path path = uv->path();
    if (!path.has_extension()) {
        path += ops::program_suffix();
    }
    return path;
}

int judge_with(decltype(&ops::await_checks) way, Session& session) {
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    way(session.context(), environment, make_request(session, environment).options, change_options(session.settings()));
    return 0;
}

} // namespace

int shim_install_command(Session& session) {
    base::Json result;
    if (is_about_environment(session.settings())) {
        const env::Environment environment = session.open_environment(Otherwise::Fail);
        const base::Json saved = with_flags(ops::pip_shim_settings(environment).value_or(base::Json{}), session);
        ops::install_pip_shim(environment, saved);
        session.console().step(fmt::format("Standing in for `pip`, `python -m pip` and `python -m uv` in {}{}",
                                           base::to_text(environment.root()), describe(saved)));
        result.set("environment", base::to_text(environment.root()));
        result.set("settings", saved);
    }
    if (const auto uv = uv_path(session.settings())) {
        const auto before = ops::UvShim::at(*uv);
        const base::Json saved = with_flags(before ? before->settings : base::Json{}, session);
        const ops::UvShim shim = ops::UvShim::install(session.context(), *uv, saved);
        session.console().step(fmt::format("Standing in for {}{}", base::to_text(shim.path), describe(saved)));
        session.console().note(fmt::format("the real uv is now {}", base::to_text(shim.original())));
        result.set("uv", base::to_text(shim.path));
        result.set("settings", saved);
    }
    session.print_if_json(result);
    return 0;
}

int shim_remove_command(Session& session) {
    base::Json::Array removed;
    const auto tell = [&](bool found, const base::Path& place) {
        if (found) {
            removed.emplace_back(base::to_text(place));
            session.console().step(fmt::format("Removed the shim from {}", base::to_text(place)));
        } else {
            session.console().warning(fmt::format("there is no shim at {}", base::to_text(place)));
        }
    };
    if (is_about_environment(session.settings())) {
        const env::Environment environment = session.open_environment(Otherwise::Fail);
        tell(ops::remove_pip_shim(environment, session.console()), environment.root());
    }
    if (const auto uv = uv_path(session.settings())) {
        const auto shim = ops::UvShim::at(*uv);
        if (shim) {
            shim->remove(session.context());
        }
        tell(shim.has_value(), *uv);
    }
    session.print_if_json(base::Json::Object{{"removed", removed}});
    return 0;
}

int work_on_checks_command(Session& session) {
    return judge_with(ops::work_on_checks, session);
}

int finish_checks_command(Session& session) {
    return judge_with(ops::finish_checks, session);
}

int await_checks_command(Session& session) {
    return judge_with(ops::await_checks, session);
}

} // namespace rwheel::cli
