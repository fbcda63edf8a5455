#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"
#include "ops/request.h"

#include <optional>

namespace rwheel::ops {

/// Remembers that a command has nothing to do, since launchers give the same ones at every start.
///
/// That holds for as long as the program, the interpreter, the installed records, the environment's state, the GPUs and
/// the files that had a say are as they were. `settled-v1/HASH-OF-KEY` is JSON, written by rename: `situation` (a
/// hash), `machine`, and the members of `Entry`.
class NoOpCache {
public:
    struct Entry {
        std::vector<backend::Message> messages;
        std::size_t packages = 0;
        std::vector<Kept> kept;
        std::vector<base::Path> files;
    };

    /// `key` tells the command from any that may have more to do. With an empty one, nothing is remembered.
    NoOpCache(const Context& context, const env::Environment& environment, const std::string& key);

    /// If the command is known to have nothing to do, says its messages again.
    [[nodiscard]] std::optional<Entry> replay() const;
    /// It is for the environment as it was when this object was made.
    void keep(const Entry& entry) const;

private:
    [[nodiscard]] std::string situation_now() const;

    const Context& context_;
    const env::Environment& environment_;
    std::optional<base::Path> file_;
    std::string situation_;
};

/// The settings and what the files say. Empty if the request names a file or folder, which may change unnoticed.
std::string key_of(const Request& request, const ChangeOptions& options);
/// Changes when one of the files does.
std::string stamp_of(const std::vector<base::Path>& files);

} // namespace rwheel::ops
