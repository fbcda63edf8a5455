#include "ops/build/borrowed_torch.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "env/packages/installed.h"
#include "env/state.h"
#include "env/transaction/staging.h"
#include "env/verify/check_plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Packagers delete them for their size.
bool lacks_headers(const env::Distribution& torch) {
    return !base::exists(torch.site() / "torch" / "include") &&
           std::ranges::any_of(torch.files(),
                               [](const wheel::RecordEntry& it) { return it.path.starts_with("torch/include/"); });
}

} // namespace

bool borrow_torch(const env::Environment& owner, const env::Environment& venv) {
    const env::Installed installed = env::Installed::scan(owner);
    std::vector<const env::Distribution*> needed{installed.find(env::torch_name())};
    if (needed.front() == nullptr || needed.front()->is_editable() || lacks_headers(*needed.front())) {
        return false;
    }
    std::set<std::string> taken;
    std::vector<env::Payload> payloads;
    for (std::size_t i = 0; i < needed.size(); ++i) {
        const env::Distribution& distribution = *needed[i];
        for (const spec::Requirement& requirement : distribution.metadata.requirements) {
            // Nothing records which of torch's extras were installed, and its kernels are among them.
            const env::Distribution* found = installed.find(requirement.name);
            const bool applies = i == 0 || distribution.name().is("rocm") ||
                                 requirement.marker.evaluate(owner.interpreter.target.markers());
            if (found != nullptr && applies && !found->is_editable()) {
                base::add_once(needed, found);
            }
        }
        env::Payload& payload =
            payloads.emplace_back(env::Payload{distribution.name().to_string(), distribution.site()});
        for (const wheel::RecordEntry& row : distribution.files()) {
            const base::Path path = base::to_path(row.path);
            if (path.is_relative() && !row.path.starts_with("..") && base::is_file(payload.folder / path) &&
                taken.insert(row.path).second) {
                payload.files.push_back({.path = row.path, .size = row.size.value_or(0), .source = row.path});
            }
        }
    }
    base::remove_directory_if_empty(venv.scheme.purelib);
    env::stage(payloads, venv.scheme.purelib, env::LinkMode::HardLink);
    env::State{.backend = env::State::load(owner).backend, .holds = {env::torch_name()}}.save(venv);
    return true;
}

} // namespace rwheel::ops
