#pragma once

#include "env/transaction/interference.h"
#include "env/transaction/journal.h"
#include "env/transaction/set_aside.h"

namespace rwheel::env {

/// The one way in which a transaction touches an environment, so that tests can make any step fail.
class Mover {
public:
    virtual ~Mover() = default;
    virtual void rename(const base::Path& from, const base::Path& to) const;

    static const Mover& real();
};

/// Carries out a journal's swaps, in either direction. Each direction may be cut short at any point; `backward`, run
/// again as often as it takes, then gives the environment as it was.
class Switch {
public:
    Switch(const Environment& environment, const Journal& journal, SetAside& aside, const Mover& mover);

    /// Makes all in the work folder that the switch will need, so that a full disk cannot stop it halfway.
    void prepare() const;
    void forward() const;
    /// The second half of `forward`: what arrives.
    void fill() const;
    void backward(const Interference& interference) const;

private:
    /// Moves `path` from one tree to another, but for the files in `spared`.
    void move(const std::string& path, const base::Path& from, const base::Path& to,
              const std::set<std::string>& spared = {}) const;
    /// False if `source` is a folder that must move file by file.
    [[nodiscard]] bool move_whole(const base::Path& source, const base::Path& target) const;

    const Journal& journal_;
    SetAside& aside_;
    const Mover& mover_;
    base::Path root_;
    base::Path work_;
};

} // namespace rwheel::env
