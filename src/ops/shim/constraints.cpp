#include "ops/shim/constraints.h"

#include "base/text/format.h"
#include "env/packages/installed.h"
#include "env/state.h"

namespace rwheel::ops {

ProtectedPackages ProtectedPackages::of(const Context& context, const env::Environment& environment) {
    const env::State state = env::State::load(environment);
    ProtectedPackages result;
    for (const env::Distribution& it : env::Installed::scan(environment).distributions) {
        if (state.holds.contains(it.name())) {
            result.held.insert(it.name());
        }
        if (state.holds.contains(it.name()) || context.catalogue().is_exclusive(it.name())) {
            result.pins.emplace(it.name(), it.to_string());
        }
    }
    return result;
}

std::optional<base::Path> ProtectedPackages::save(const env::Environment& environment) const {
    if (pins.empty()) {
        return std::nullopt;
    }
    std::string text = "# What rwheel holds, and the installed torch.\n";
    for (const auto& [name, pin] : pins) {
        text += pin + '\n';
    }
    base::Path file = environment.state_folder() / "constraints.txt";
    base::write_file_atomically(file, text);
    return file;
}

} // namespace rwheel::ops
