#include "ops/lock/lock.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/commands/commands.h"
#include "cli/options/flags.h"
#include "cli/output/pip_lines.h"
#include "cli/settings/request.h"
#include "cli/settings/translate.h"
#include "ops/change/proportion.h"
#include "ops/lock/download.h"

namespace rwheel::cli {
namespace {

/// Nothing for stdout.
std::optional<base::Path> output_of(const Settings& settings, std::string_view otherwise) {
    const Value file = settings.find(flags::output_file).value_or(Value{std::string(otherwise)});
    if (file.text == "-") {
        return std::nullopt;
    }
    base::Path path = file.path();
    if (base::is_directory(path) || base::equals_ignoring_case(base::to_text(path.filename()), "pyproject.toml")) {
        throw base::bad_input(fmt::format("`{}` cannot be replaced by a lock", file.text),
                              "name a file for it, such as pylock.toml or pinned.txt");
    }
    return path;
}

/// What is not installed here is for the machine in `--machine`, as far as nothing else is said.
ops::Request request_for_anywhere(Session& session, const env::Environment& environment, Named named) {
    ops::Request request = make_request(session, environment, std::move(named));
    if (const auto machine = session.context().options().detect.report) {
        request.goal.gpu = request.goal.gpu.empty() ? gpu::GpuSpec{}.to_string() : request.goal.gpu;
        request.options.python_platform = request.options.python_platform.value_or(machine->platform);
        request.options.python_version =
            request.options.python_version ? request.options.python_version : machine->python;
        session.console().note(
            fmt::format("choosing for {}", request.options.target_from(environment.interpreter.target)));
    }
    return request;
}

/// The versions of an earlier `output` stay, unless the command upgrades.
ops::Lock resolve(Session& session, Operands operands, const std::optional<base::Path>& output, bool hashes) {
    const bool is_of_installed = operands == Operands::Requirements && Named::is_nothing(session);
    Named named = is_of_installed ? Named() : Named::read(session, operands);
    const env::Environment environment =
        session.open_environment(is_of_installed ? Otherwise::Fail : Otherwise::UseFirstPython);
    ops::Request request = request_for_anywhere(session, environment, std::move(named));
    if (is_of_installed) {
        ops::ask_for_installed(session.context(), environment, request);
    }
    // Launchers compile in order to install the result.
    const bool is_for_here = is_of_installed || (operands == Operands::Files && !request.options.python_version &&
                                                 !request.options.python_platform);
    request.options.follows_machine = is_for_here && session.invocation().tool != Dialect::Native;
    const ops::Pins pins = output && !request.goal.upgrade_requested ? ops::read_pins(*output) : ops::Pins{};
    std::vector<env::LearnedBound> bounds = env::State::load(environment).bounds;
    // A lock tries no imports, so nothing would keep such a bound in proportion.
    std::erase_if(bounds, ops::is_for_script);
    return ops::lock(session.context(), environment.interpreter, request,
                     {hashes, pins, is_for_here ? &environment : nullptr, std::move(bounds)});
}

ops::RequirementsStyle style_of(const Settings& settings) {
    return {.hashes = settings.is_on(flags::generate_hashes),
            .annotate = !settings.is_on(flags::no_annotate),
            .index_annotation = settings.is_on(flags::emit_index_annotation),
            .emit_index_url = settings.is_on(flags::emit_index_url),
            .emit_find_links = settings.is_on(flags::emit_find_links),
            .strip_extras = !settings.is_on(flags::no_strip_extras),
            .omit = names_of(settings, flags::no_emit_package)};
}

int save_files(Session& session, const Option& folder_option, ops::SourceHandling handling) {
    Named named = Named::read(session, Operands::Requirements);
    const env::Environment environment = session.open_environment(Otherwise::UseFirstPython);
    const base::Path folder = session.settings().find(folder_option).value_or(Value{"."}).path();
    const std::vector<ops::SavedFile> files =
        ops::download(session.context(), environment.interpreter,
                      request_for_anywhere(session, environment, std::move(named)), folder, handling);
    std::vector<spec::PackageName> names;
    for (const ops::SavedFile& file : files) {
        session.console().say(" + ", Style::Green, base::to_text(file.path.filename()));
        const base::Path here = base::current_directory();
        const base::Path shown =
            base::is_within(file.path, here) ? "." / file.path.lexically_relative(here) : file.path;
        print_as_pip(session, fmt::format("Saved {}\n", base::to_text(shown)));
        if (handling == ops::SourceHandling::Save || file.was_built) {
            names.push_back(file.name);
        }
    }
    if (!names.empty()) {
        print_as_pip(session,
                     fmt::format("Successfully {} {}\n", handling == ops::SourceHandling::Save ? "downloaded" : "built",
                                 base::join(names, " ")));
    }
    const auto convert = [](const ops::SavedFile& file) {
        return base::Json::Object{
            {"name", file.name.to_string()}, {"version", file.version.to_string()}, {"path", base::to_text(file.path)}};
    };
    session.print_if_json(base::Json::Object{{"files", base::Json::array_of(files, convert)}});
    return 0;
}

} // namespace

int lock_command(Session& session) {
    const auto output = output_of(session.settings(), "pylock.toml");
    const ops::Lock lock = resolve(session, Operands::Requirements, output, true);
    if (output && !session.settings().is_on(flags::dry_run)) {
        base::write_file_atomically(*output, lock.text_for(*output));
        session.console().step(fmt::format("Locked {} in {}", base::counted(lock.resolution.packages.size(), "package"),
                                           base::to_text(output->lexically_proximate(base::current_directory()))));
    } else if (!session.wants_json()) {
        session.console().print(lock.text_for(output.value_or(base::absolute_path("pylock.toml"))));
    }
    session.print_if_json(lock.to_json());
    return 0;
}

int compile_command(Session& session) {
    const Settings& settings = session.settings();
    const auto output = output_of(settings, "-");
    const auto format = settings.find(flags::lock_format);
    const bool pylock = format ? format->one_of({"requirements.txt", "pylock.toml"}) == 1
                               : output && base::equals_ignoring_case(base::to_text(output->extension()), ".toml");
    const ops::RequirementsStyle style = style_of(settings);
    const ops::Lock lock = resolve(session, Operands::Files, output, pylock || style.hashes);

    std::string text = settings.is_on(flags::no_header)
                           ? ""
                           : fmt::format("# Written by rwheel, with the command:\n#    {}{}\n",
                                         session.invocation().tool == Dialect::Native ? "rwheel " : "",
                                         session.context().options().command_line);
    text += pylock ? lock.to_pylock(output ? output->parent_path() : base::current_directory())
                   : lock.to_requirements(style);
    if (output) {
        base::write_file_atomically(*output, text);
    }
    if (session.wants_json()) {
        session.console().print_json(lock.to_json());
    } else if (!output || session.console().verbosity() >= Verbosity::Normal) {
        session.console().print(text);
    }
    return 0;
}

int download_command(Session& session) {
    return save_files(session, flags::destination, ops::SourceHandling::Save);
}

int wheel_command(Session& session) {
    return save_files(session, flags::wheel_dir, ops::SourceHandling::Build);
}

} // namespace rwheel::cli
