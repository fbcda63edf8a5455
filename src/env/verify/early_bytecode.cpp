#include "env/verify/early_bytecode.h"

#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"
#include "env/verify/modules.h"

#include <algorithm>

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

EarlyBytecode::EarlyBytecode(const Environment& environment, base::TempDirectory folder)
    : environment_(environment), folder_(std::move(folder)), compiler_(std::in_place, environment.interpreter) {}

void EarlyBytecode::add(const wheel::StoredWheel& wheel) {
    IdleCompiler& compiler = compiler_.value();
    compiler.plan([&compiler, sources = library_sources(wheel), name = wheel.name, root = wheel.root,
                   target = folder_.path() / wheel.name]() mutable {
        ImportForecast forecast(root);
        forecast.follow(importable_modules(sources, spec::PackageName::parse(name).value()));
        compiler.add(root, forecast.sources(), target);
        compiler.plan([&compiler, sources = std::move(sources), root, target] { compiler.add(root, sources, target); });
    });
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
