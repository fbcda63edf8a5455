#pragma once

#include "env/python/interpreter.h"
#include "ops/context.h"
#include "ops/request.h"

#include <vector>

namespace rwheel::ops {

enum class SourceHandling {
    /// Saves source archives as they are, and beside them what their builds declare that they need.
    Save,
    /// Builds wheels of them, as `pip wheel` does.
    Build,
};

struct SavedFile {
    spec::PackageName name;
    spec::Version version;
    base::Path path;
    bool was_built = false;
};

/// Fills `folder` so that `install --no-index --find-links FOLDER` can meet the request. Folders and git sources are
/// always built. `interpreter` runs any builds, and is the target unless the request names another.
std::vector<SavedFile> download(const Context& context, const env::Interpreter& interpreter, Request request,
                                const base::Path& folder, SourceHandling handling);

} // namespace rwheel::ops
