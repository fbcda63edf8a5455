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

std::string key_of(const Request& request, const ChangeOptions& options) {
    const auto& [goal, settings] = request;
    std::string key =
        fmt::format("{} {} {} {} {} {} {} {} {}", base::to_text(base::current_directory()), options.dry_run,
                    options.break_system_packages, settings.settings, base::join(settings.index_options(), " "),
                    settings.no_index, settings.require_hashes, goal.exact, goal.project.dump());
    for (const Demands* lines : {&goal.requirements, &goal.constraints, &goal.overrides}) {
        for (const Demand& line : *lines) {
            if (line.source) {
                return {};
            }
            key += fmt::format("\n{} {} {}", line, line.origin, line.is_locked);
        }
        key += '\n';
    }
    return settings.settings.empty() ? "" : key;
}

std::string stamp_of(const std::vector<base::Path>& files) {
    std::string text;
    for (const base::Path& path : files) {
        const base::FileInfo info = base::file_info(path).value_or(base::FileInfo());
        text += fmt::format(" {}:{}", info.size, info.modified_ns);
    }
    return text;
}

NoOpCache::NoOpCache(const Context& context, const env::Environment& environment, const std::string& key)
    : context_(context), environment_(environment) {
    if (!key.empty() && context.options().catalogue.empty() && !context.options().network.refresh) {
        const std::string name = base::sha256(base::to_text(environment.scheme.purelib) + key).hex();
        base::try_on_disk([&] { file_ = context.cache().bucket(wheel::Bucket::NoOps) / name; });
        situation_ = situation_now();
    }
}

std::string NoOpCache::situation_now() const {
    const env::Interpreter& interpreter = environment_.interpreter;
    base::Hasher hasher;
    hasher.update(fmt::format("{} {} {} {}", stamp_of({base::current_executable()}), interpreter.fingerprint,
                              interpreter.target, interpreter.target.markers().to_json().dump()));
    hasher.update(env::Installed::fingerprint(environment_));
    hasher.update(base::read_file_if_present(env::State::file_of(environment_)).value_or(""));
    return hasher.finish().hex();
}

std::optional<NoOpCache::Entry> NoOpCache::replay() const {
    const base::Json known = file_ ? base::read_json_or_null(*file_) : base::Json();
    Entry entry{.packages = static_cast<std::size_t>(known["packages"].integer())};
    std::ranges::transform(known["files"].texts(), std::back_inserter(entry.files), base::to_path);
    if (known.is_null() || known["situation"].text() != situation_ + stamp_of(entry.files) ||
        !context_.machine_matches(known["machine"])) {
        return std::nullopt;
    }
    for (const base::Json& message : known["messages"].items()) {
        report({message["text"].text(), message["warning"].boolean()}, context_.reporter());
    }
    for (const base::Json& it : known["kept"].items()) {
        entry.kept.push_back(
            {it["requirement"].text(), it["version"].text(), it["location"].text(), it["dependent"].text()});
    }
    return entry;
}

void NoOpCache::keep(const Entry& entry) const {
    // Another process may have changed the environment while this one waited for the lock.
    if (file_ && situation_now() == situation_) {
        const auto to_json = [](const backend::Message& message) {
            return base::Json::Object{{"text", base::redacted(message.text)}, {"warning", message.is_warning}};
        };
        const auto kept_to_json = [](const Kept& it) {
            return base::Json::Object{{"requirement", base::redacted(it.requirement)},
                                      {"version", it.version},
                                      {"location", it.location},
                                      {"dependent", it.dependent}};
        };
        const base::Json known = base::Json::Object{
            {"situation", situation_ + stamp_of(entry.files)},
            {"machine", context_.machine_stamp()},
            {"packages", entry.packages},
            {"files", base::Json::array_of(entry.files, [](const base::Path& it) { return base::to_text(it); })},
            {"messages", base::Json::array_of(entry.messages, to_json)},
            {"kept", base::Json::array_of(entry.kept, kept_to_json)}};
        base::try_on_disk([&] { base::write_file_atomically(*file_, known.dump()); });
    }
}

} // namespace rwheel::ops
