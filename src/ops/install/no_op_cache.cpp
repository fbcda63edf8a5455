#include "ops/install/no_op_cache.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "env/packages/installed.h"
#include "env/state.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// The settings and what the files say. Nothing if the request names a file or folder, which may change unnoticed.
std::optional<std::string> essence_of(const Request& request) {
    const spec::RequirementsFile& wanted = request.wanted;
    std::string essence = fmt::format("{} {} {} {} {}", request.settings, base::join(request.index_options(), " "),
                                      wanted.no_index, wanted.require_hashes, request.exact);
    for (const auto* lines : {&wanted.requirements, &wanted.constraints, &request.overrides}) {
        for (const spec::UserRequirement& line : *lines) {
            if (line.source) {
                return std::nullopt;
            }
            essence += fmt::format("\n{} {} {}", line, line.origin, line.is_locked);
        }
        essence += '\n';
    }
    return essence;
}

} // namespace

NoOpCache::NoOpCache(const Context& context, const env::Environment& environment, const Request& request,
                     const ChangeOptions& options)
    : context_(context), environment_(environment) {
    const auto essence = essence_of(request);
    if (essence && !request.settings.empty() && context.options().catalogue.empty() &&
        !context.options().network.refresh) {
        const std::string key = fmt::format("{} {} {} {} {}", base::to_text(environment.scheme.purelib),
                                            base::to_text(base::current_directory()), options.dry_run,
                                            options.break_system_packages, *essence);
        base::try_on_disk([&] { entry_ = context.cache().bucket(wheel::Bucket::NoOps) / base::sha256(key).hex(); });
        situation_ = situation_now();
    }
}

std::string NoOpCache::situation_now() const {
    const base::FileInfo program = base::file_info(base::current_executable()).value_or(base::FileInfo());
    const env::Interpreter& interpreter = environment_.interpreter;
    base::Hasher hasher;
    hasher.update(fmt::format("{} {} {} {} {}", program.size, program.modified_ns, interpreter.fingerprint,
                              interpreter.target, interpreter.target.markers().to_json().dump()));
    hasher.update(env::Installed::fingerprint(environment_));
    hasher.update(base::read_file_if_present(env::State::file_of(environment_)).value_or(""));
    return hasher.finish().hex();
}

std::optional<Changes> NoOpCache::replay() const {
    const base::Json known = entry_ ? base::read_json_or_null(*entry_) : base::Json();
    if (known.is_null() || known["situation"].text() != situation_ || !context_.machine_matches(known["machine"])) {
        return std::nullopt;
    }
    base::Reporter& reporter = context_.reporter();
    for (const base::Json& message : known["messages"].items()) {
        report({message["text"].text(), message["warning"].boolean()}, reporter);
    }
    reporter.step("Checked " + base::counted(static_cast<std::size_t>(known["packages"].integer()), "package"));
    Changes changes;
    for (const base::Json& it : known["kept"].items()) {
        changes.kept.push_back(
            {it["requirement"].text(), it["version"].text(), it["location"].text(), it["dependent"].text()});
    }
    return changes;
}

void NoOpCache::keep(const Solution& solution, const Changes& changes) const {
    // Another process may have changed the environment while this one waited for the lock.
    if (entry_ && !context_.has_asked_outside() && situation_now() == situation_) {
        const auto to_json = [](const backend::Message& message) {
            return base::Json::Object{{"text", base::redacted(message.text)}, {"warning", message.is_warning}};
        };
        const auto kept_to_json = [](const Kept& it) {
            return base::Json::Object{{"requirement", base::redacted(it.requirement)},
                                      {"version", it.version},
                                      {"location", it.location},
                                      {"dependent", it.dependent}};
        };
        const base::Json known = base::Json::Object{{"situation", situation_},
                                                    {"machine", context_.machine_stamp()},
                                                    {"packages", solution.resolution.packages.size()},
                                                    {"messages", base::Json::array_of(solution.messages, to_json)},
                                                    {"kept", base::Json::array_of(changes.kept, kept_to_json)}};
        base::try_on_disk([&] { base::write_file_atomically(*entry_, known.dump()); });
    }
}

} // namespace rwheel::ops
