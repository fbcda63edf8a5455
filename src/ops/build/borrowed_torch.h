#pragma once

#include "env/environment.h"

namespace rwheel::ops {

/// Links the torch that `owner` has, with all that it needs, into a build's new venv, and holds it there. Whoever
/// installed it and whatever it was built from, the build then has that very one, with no download.
/// False, with nothing done, for an editable torch.
bool borrow_torch(const env::Environment& owner, const env::Environment& venv);

} // namespace rwheel::ops
