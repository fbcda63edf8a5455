#pragma once

#include "base/reporter.h"
#include "env/environment.h"
#include "env/transaction/set_aside.h"
#include "spec/name.h"

#include <functional>

namespace rwheel::env {

/// Where a checkout's HEAD is.
struct Revision {
    /// Empty if there is no checkout.
    std::string commit;
    /// Empty if it is detached.
    std::string branch;
};

/// The git checkout of an editable, which is live code and so must move with the transaction that installs it.
struct Checkout {
    spec::PackageName package;
    base::Path folder;
    Revision from;
    Revision to;
};

/// The checkouts that one transaction moves. Each has `checkouts/PACKAGE/` in the work folder:
///
///     move.json   `folder` (from the root, if it lies there), `from` and `to`; synced before the checkout is touched
///     from/, to/  the compiled modules that git does not track, which a build in place overwrites
///     listing     for a new checkout, a hash of its files' names, sizes and times once it was built
class Checkouts {
public:
    Checkouts(const Environment& environment, const base::Path& work_folder, base::Reporter& reporter);

    [[nodiscard]] std::vector<Checkout> list() const;

    /// Notes where the checkout is now, and has `move` take it to `to` and build it. `from` is filled in.
    void track(Checkout checkout, const std::function<void()>& move) const;

    /// These may be repeated, and follow a move that was cut short. Edits stay where git can carry them over, and are
    /// set aside where not; commits that no branch has get one.
    void forward(const Checkout& checkout, SetAside& aside) const;
    void backward(const Checkout& checkout, SetAside& aside) const;
    /// Removes a checkout that the transaction made, unless somebody has worked in it since.
    void remove_if_new(const Checkout& checkout, SetAside& aside) const;

private:
    [[nodiscard]] base::Path notes_on(const Checkout& checkout) const;
    void switch_to(const Checkout& checkout, bool is_forward, SetAside& aside) const;

    const Environment& environment_;
    base::Path folder_;
    base::Reporter& reporter_;
};

} // namespace rwheel::env
