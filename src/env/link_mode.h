#pragma once

namespace rwheel::env {

/// How files get from the store to an environment. Where the file system cannot link, they are copied.
enum class LinkMode {
    /// Else a hard link, if no other environment has one. Users patch files in place, and no other may see that.
    Clone,
    /// Even where other environments have one.
    HardLink,
    Copy,
};

} // namespace rwheel::env
