#include "ops/records/protected_packages.h"

#include "env/packages/installed.h"
#include "env/state.h"
#include "ops/records/private_sources.h"

namespace rwheel::ops {

ProtectedPackages ProtectedPackages::of(const Context& context, const env::Environment& environment,
                                        const std::vector<std::string>& named) {
    const env::State state = env::State::load(environment);
    const env::Installed installed = env::Installed::scan(environment);
    const PrivateSources sources = private_sources(context.catalogue(), installed, state, named);
    ProtectedPackages result;
    for (const env::Distribution& it : installed.distributions) {
        if (state.holds.contains(it.name())) {
            result.held.insert(it.name());
        }
        if (state.holds.contains(it.name()) || sources.contains(it.name()) ||
            context.catalogue().is_exclusive(it.name())) {
            result.pins.emplace(it.name(), it.to_string());
        }
    }
    return result;
}

std::optional<base::Path> ProtectedPackages::save(const env::Environment& environment) const {
    if (pins.empty()) {
        return std::nullopt;
    }
    std::string text = "# What rwheel holds, the installed torch, and what came from private sources.\n";
    for (const auto& [name, pin] : pins) {
        text += pin + '\n';
    }
    base::Path file = environment.state_folder() / "constraints.txt";
    base::write_file_atomically(file, text);
    return file;
}

} // namespace rwheel::ops
