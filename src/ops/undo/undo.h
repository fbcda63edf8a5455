#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"

namespace rwheel::ops {

/// Takes back the last transaction that still stands, without the network. Doing it again goes further back.
Changes undo(const Context& context, const env::Environment& environment, const ChangeOptions& options);

/// Takes back, in one transaction, all that came from one folder or requirements file, whatever has been installed
/// since. `word` is its path or the end of that. It refuses if it cannot take back all, or if the rest needs some.
Changes undo_all_from(const Context& context, const env::Environment& environment, const std::string& word,
                      const ChangeOptions& options);

} // namespace rwheel::ops
