#include "ops/install/no_op_cache.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/os/process.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "env/packages/installed.h"
#include "env/state.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Nothing if the request reaches beyond the environment. Every member is named, so that a new one must be judged
/// here; those left unused only choose among an index's files.
std::optional<base::Json> essence_of(const Request& request) {
    const auto& [wanted, overrides, wheelhouses, follows_uv_sources, own_indexes, index_strategy, dependencies, exact,
                 upgrade_requested, upgrade, reinstall, exclude_newer, python_version, python_platform, gpu,
                 gpu_is_saved, channel, retarget, build, unsupported] = request;
    const auto& [requirements, constraints, index_url, extra_index_urls, find_links, trusted_hosts, formats, no_index,
                 prereleases, prefer_binary, require_hashes, warnings] = wanted;
    const auto names_any = [](const resolver::NameSet& set) { return set.all || !set.names.empty(); };
    if (upgrade_requested || names_any(upgrade) || names_any(reinstall) || python_version || python_platform) {
        return std::nullopt;
    }
    base::Json::Array essence{index_url,
                              base::Json::array_of(extra_index_urls),
                              base::Json::array_of(find_links),
                              no_index,
                              require_hashes,
                              dependencies,
                              exact,
                              gpu,
                              gpu_is_saved,
                              channel ? static_cast<int>(*channel) : -1,
                              retarget ? static_cast<int>(*retarget) : -1};
    for (const auto* lines : {&requirements, &constraints, &overrides}) {
        if (std::ranges::any_of(*lines, [](const spec::UserRequirement& line) { return line.source.has_value(); })) {
            return std::nullopt;
        }
        essence.push_back(base::Json::array_of(*lines, [](const spec::UserRequirement& line) {
            return fmt::format("{} {} {}", line, line.origin, line.is_locked);
        }));
    }
    return base::Json(std::move(essence));
}

std::string glance_at_gpus(const Context& context) {
    const gpu::Machine& machine = context.machine_at_a_glance();
    return fmt::format("{} {} {}", base::join(machine.devices, ","), machine.fingerprint(),
                       base::join(machine.warnings, ","));
}

} // namespace

void Transcript::note(std::string_view text) {
    next_.note(text);
    const std::scoped_lock guard(mutex_);
    messages_.emplace_back(base::Json::Object{{"text", base::redacted(text)}});
}

void Transcript::warning(std::string_view text) {
    next_.warning(text);
    const std::scoped_lock guard(mutex_);
    messages_.emplace_back(base::Json::Object{{"text", base::redacted(text)}, {"warning", true}});
}

NoOpCache::NoOpCache(const Context& context, const env::Environment& environment, const Request& request,
                     const ChangeOptions& options)
    : context_(context), environment_(environment) {
    const auto essence = essence_of(request);
    if (essence && context.options().catalogue.empty() && !context.options().network.refresh) {
        const std::string key = fmt::format("{} {} {} {}", base::to_text(environment.scheme.purelib), options.dry_run,
                                            options.break_system_packages, essence->dump());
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

bool NoOpCache::replay() const {
    const base::Json known = entry_ ? base::read_json_or_null(*entry_) : base::Json();
    if (known.is_null() || known["situation"].text() != situation_ ||
        known["gpus"].text() != glance_at_gpus(context_)) {
        return false;
    }
    base::Reporter& reporter = context_.reporter();
    for (const base::Json& message : known["messages"].items()) {
        message["warning"].boolean() ? reporter.warning(message["text"].text()) : reporter.note(message["text"].text());
    }
    reporter.step("Checked " + base::counted(static_cast<std::size_t>(known["packages"].integer()), "package"));
    return true;
}

void NoOpCache::keep(std::size_t packages, const Transcript& transcript) const {
    // Another process may have changed the environment while this one waited for the lock.
    if (entry_ && !context_.has_asked_outside() && situation_now() == situation_) {
        const base::Json known = base::Json::Object{{"situation", situation_},
                                                    {"gpus", glance_at_gpus(context_)},
                                                    {"packages", packages},
                                                    {"messages", transcript.messages()}};
        base::try_on_disk([&] { base::write_file_atomically(*entry_, known.dump()); });
    }
}

} // namespace rwheel::ops
