#pragma once

#include "base/reporter.h"
#include "base/text/json.h"
#include "env/environment.h"

#include <functional>

namespace rwheel::env {

/// Takes back what checks change in an environment, but for `__pycache__` folders. Refusing them would fail imports
/// that work. check_files.py makes a folder beside the state once there is something to put in it:
///
///     kept/PATH   each file or folder as it was, laid out as the environment is
///     created     the paths that were absent, one on each line
///     borrowed/N  the `path` and `content` of a file from outside that may have gone into a scratch folder
///     whole       present if all the packages' folders are kept, so that whatever else is in them is new
///
/// In that last case it is not known who made a change, and it may have been the user. So what is new is set aside.
/// So is a changed file that is no package's, such as a log. A new folder that holds more than checks made stays.
class WriteGuard {
public:
    /// Checks may write in `scratch`.
    WriteGuard(const Environment& environment, const base::Path& scratch, base::Reporter* reporter);
    WriteGuard(const WriteGuard&) = delete;
    WriteGuard& operator=(const WriteGuard&) = delete;
    ~WriteGuard();

    /// For check_files.py.
    [[nodiscard]] base::Json plan() const;
    /// No check may be running. Returns whether there was anything to take back.
    bool restore() const; // NOLINT(*-use-nodiscard)

private:
    [[nodiscard]] std::string transaction_stamp() const;
    /// Clears a path from the root.
    using Clear = std::function<void(const base::Path&)>;
    bool remove_new(const base::Path& folder, const Clear& clear) const;
    bool put_back(const base::Path& folder, const Clear& clear) const;

    const Environment& environment_;
    base::Reporter* reporter_;
    base::Path root_;
    base::Path folder_;
    std::vector<base::Path> spared_;
    std::vector<base::Path> packages_;
    std::string stamp_;
};

} // namespace rwheel::env
