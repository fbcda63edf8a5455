#include "base/text/format.h"
#include "cli/commands/commands.h"
#include "env/python/managed.h"
#include "wheel/cache_upkeep.h"

namespace rwheel::cli {
namespace {

base::Json to_json(const Session& session, const wheel::CacheUsage& usage) {
    return base::Json::Object{
        {"path", base::to_text(session.cache_directory())}, {"files", usage.files}, {"bytes", usage.bytes}};
}

std::string describe(const wheel::CacheUsage& usage) {
    return fmt::format("{} in {}", base::format_bytes(usage.bytes), base::counted(usage.files, "file"));
}

int tell_removed(const Session& session, const wheel::CacheUsage& removed) {
    session.console().step(
        fmt::format("Removed {} from {}", describe(removed), base::to_text(session.cache_directory())));
    session.print_if_json(to_json(session, removed));
    // The real tool has a cache too, and the caller means that one as well.
    const Invocation& invocation = session.invocation();
    const std::string_view name = session.command().name;
    const bool is_real = invocation.tool == Dialect::Pip
                             ? (name == "cache purge" || name == "cache remove") && invocation.has_real_tool()
                             : invocation.uv && invocation.words.front() != "pip";
    if (is_real && !session.wants_json()) {
        invocation.pass_on();
    }
    return 0;
}

} // namespace

int cache_dir_command(Session& session) {
    const std::string path = base::to_text(session.cache_directory());
    session.wants_json() ? session.console().print_json(base::Json::Object{{"path", path}})
                         : session.console().print(path + "\n");
    return 0;
}

int cache_size_command(Session& session) {
    const wheel::CacheUsage usage = wheel::cache_size(session.cache_directory());
    session.wants_json() ? session.console().print_json(to_json(session, usage))
                         : session.console().print(describe(usage) + "\n");
    return 0;
}

int cache_clean_command(Session& session) {
    for (const std::string& operand : session.arguments().operands) {
        if (session.dialect() == Dialect::Pip && !spec::PackageName::parse(operand)) {
            throw base::unsupported(fmt::format("rwheel's cache is cleaned by name, and `{}` is a pattern", operand),
                                    "give the names of packages, or run `pip cache purge`");
        }
    }
    return tell_removed(session, wheel::clean_cache(session.cache_directory(), session.names(), session.console()));
}

int cache_prune_command(Session& session) {
    env::sweep_managed_pythons();
    return tell_removed(session, wheel::prune_cache(session.cache_directory(), session.console()));
}

} // namespace rwheel::cli
