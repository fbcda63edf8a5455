#pragma once

#include "base/reporter.h"
#include "env/environment.h"

#include <string>
#include <vector>

namespace rwheel::env {

/// Takes the user's files where rwheel would otherwise delete or overwrite them, and in the end says where they are:
/// in `.rwheel/set-aside/TIME/`, laid out as they were. Nothing there is ever removed.
class SetAside {
public:
    SetAside(const Environment& environment, base::Reporter& reporter)
        : environment_(environment), reporter_(reporter) {}
    SetAside(const SetAside&) = delete;
    SetAside& operator=(const SetAside&) = delete;
    ~SetAside();

    /// `path` is where the file or folder stood, from the environment's root.
    void take(const base::Path& file, const std::string& path);
    /// Takes what is the user's from a tree that is laid out like the environment and is about to be deleted.
    void take_from(const base::Path& tree);

    static constexpr const char* folder_name = "set-aside";

private:
    const Environment& environment_;
    base::Reporter& reporter_;
    base::Path folder_;
    std::vector<std::string> taken_;
};

/// Those of `paths` below `tree` that no installer wrote, or that have changed since. A RECORD among them or in the
/// environment must vouch for each other one, by its hash: a DLL that was swapped may keep its size and time.
std::vector<std::string> users_files(const base::Path& tree, std::vector<std::string> paths,
                                     const Environment& environment);

} // namespace rwheel::env
