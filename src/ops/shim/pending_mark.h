#pragma once

#include "base/reporter.h"
#include "env/environment.h"

#include <mutex>

namespace rwheel::ops {

/// `.rwheel/pending`, which makes the start hook hold imports back (see shim.py).
///
/// Which checks are pending is in the state. This file is written before the first of them and removed after the last,
/// so one that a kill leaves costs only a look at the state. It also keeps what the worker has to say, as a JSON array,
/// until somebody with a console is there to be told. All but `exists` need the environment's lock.
class PendingMark final : public base::Reporter {
public:
    explicit PendingMark(const base::Path& root) : file_(root / env::Environment::state_folder_name / "pending") {}

    [[nodiscard]] bool exists() const;
    void set() const;
    /// Passes on what it has kept, and forgets that.
    void tell(base::Reporter& reporter) const;
    /// Unless it has something to tell.
    void remove_if_empty() const;

    void note(std::string_view text) override { keep(text, false); }
    void warning(std::string_view text) override { keep(text, true); }

private:
    void keep(std::string_view text, bool is_warning);

    base::Path file_;
    std::mutex mutex_;
};

} // namespace rwheel::ops
