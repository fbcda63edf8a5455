#include "env/verify/early_bytecode.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"
#include "env/verify/modules.h"

#include <algorithm>
#include <deque>

namespace rwheel::env {
namespace {

std::vector<std::string> library_sources(const wheel::StoredWheel& wheel) {
    std::vector<std::string> sources;
    for (const wheel::StoredFile& file : wheel.files) {
        if (file.path.ends_with(".py") && !base::contains(file.path, ".data/") &&
            std::ranges::none_of(base::split(parent_of(file.path), '/'), is_stray)) {
            sources.push_back(file.path);
        }
    }
    return sources;
}

} // namespace

struct EarlyBytecode::Arrivals {
    struct Wheel {
        base::Path root;
        base::Path target;
        ImportForecast forecast;
        /// The sources that have not had their last turn.
        std::vector<std::string> rest;
    };

    std::mutex mutex;
    std::deque<Wheel> wheels;
    /// By top-level module.
    std::multimap<std::string, Wheel*> holders;
    std::set<std::string> asked;
    bool is_on_rest = false;
};

EarlyBytecode::EarlyBytecode(const Environment& environment, base::TempDirectory folder)
    : environment_(environment), folder_(std::move(folder)), arrivals_(std::make_unique<Arrivals>()),
      compiler_(std::in_place, environment.interpreter) {}

EarlyBytecode::~EarlyBytecode() = default;

void EarlyBytecode::add(const wheel::StoredWheel& wheel, const std::vector<std::string>& statements) {
    IdleCompiler& compiler = compiler_.value();
    compiler.plan(
        [this, &compiler, sources = library_sources(wheel), name = wheel.name, root = wheel.root, statements] {
            std::vector<std::string> modules = importable_modules(sources, spec::PackageName::parse(name).value());
            std::ranges::move(imports_in(base::join(statements, "\n"), ""), std::back_inserter(modules));
            std::set<std::string> tops;
            for (const std::string& it : sources) {
                tops.insert(it.substr(0, it.find_first_of("/.")));
            }
            const std::scoped_lock guard(arrivals_->mutex);
            arrivals_->wheels.push_back({root, folder_.path() / name, ImportForecast(root), sources});
            for (const std::string& top : tops) {
                arrivals_->holders.emplace(top, &arrivals_->wheels.back());
            }
            std::ranges::copy_if(arrivals_->asked, std::back_inserter(modules),
                                 [&](const std::string& it) { return tops.contains(top_level_of(it)); });
            follow(compiler, std::move(modules));
            if (!std::exchange(arrivals_->is_on_rest, true)) {
                compiler.plan([this, &compiler] { compile_rest(compiler); });
            }
        });
}

/// From one wheel to the next. The caller holds the lock.
void EarlyBytecode::follow(IdleCompiler& compiler, std::vector<std::string> modules) {
    std::map<Arrivals::Wheel*, std::ptrdiff_t> known;
    while (!modules.empty()) {
        const std::string module = std::move(modules.back());
        modules.pop_back();
        for (auto [it, end] = arrivals_->holders.equal_range(top_level_of(module)); it != end; ++it) {
            ImportForecast& forecast = it->second->forecast;
            known.try_emplace(it->second, std::ssize(forecast.sources()));
            forecast.follow({module});
            std::ranges::copy_if(forecast.take_absent(), std::back_inserter(modules),
                                 [&](const std::string& other) { return arrivals_->asked.insert(other).second; });
        }
    }
    for (const auto& [wheel, count] : known) {
        const std::vector<std::string>& sources = wheel->forecast.sources();
        compiler.add(wheel->root, {sources.begin() + count, sources.end()}, wheel->target);
    }
}

/// A little at a time, so that what is sure to be imported never waits long. The smallest wheel goes first, as a
/// program loads less of a large one.
void EarlyBytecode::compile_rest(IdleCompiler& compiler) {
    constexpr std::ptrdiff_t files_in_a_turn = 60;
    const std::scoped_lock guard(arrivals_->mutex);
    const auto next = std::ranges::min_element(
        arrivals_->wheels, {}, [](const Arrivals::Wheel& it) { return it.rest.empty() ? SIZE_MAX : it.rest.size(); });
    std::vector<std::string>& rest = next->rest;
    arrivals_->is_on_rest = !rest.empty();
    if (arrivals_->is_on_rest) {
        const auto first = rest.end() - std::min(files_in_a_turn, std::ssize(rest));
        compiler.add(next->root, {first, rest.end()}, next->target);
        rest.erase(first, rest.end());
        compiler.plan([this, &compiler] { compile_rest(compiler); });
    }
}

Payload EarlyBytecode::payload_of(const wheel::StoredWheel& wheel) const {
    Payload payload{.owner = wheel.name, .folder = folder_.path() / wheel.name};
    if (base::is_directory(payload.folder)) {
        const std::string site = prefix_of(environment_, environment_.scheme.purelib);
        for (const std::string& path : base::list_files_below(payload.folder)) {
            // Any other was being written at the stop.
            if (path.ends_with(".pyc") && wheel.find(path) == nullptr) {
                payload.files.push_back({.path = site + path, .source = path});
            }
        }
    }
    return payload;
}

} // namespace rwheel::env
