#pragma once

#include "base/fs/files.h"
#include "wheel/record_hash.h"

#include <cstdint>
#include <string>
#include <vector>

namespace rwheel::env {

/// How files get from the store to an environment. Where the file system cannot link, they are copied.
enum class LinkMode {
    /// Else a hard link, if no other environment has one. Users patch files in place, and no other may see that.
    Clone,
    /// Even where other environments have one.
    HardLink,
    Copy,
    /// As `Clone`, but large wheels are shared all the same. It is for a change that is tried and never committed.
    Borrow,
};

/// A file on its way into an environment.
struct PlacedFile {
    /// From the environment's root, with `/`.
    std::string path;
    /// As RECORD has it; empty for a file that no RECORD lists.
    wheel::RecordHash hash;
    std::uint64_t size = 0;
    /// The file to link, from the payload's folder. If this is empty, `content` is written instead.
    std::string source;
    std::string content;
    base::FileMode mode = base::FileMode::Plain;
};

/// Files that arrive together. Deciding where they belong is kept apart from putting them there.
struct Payload {
    /// The distribution's name, for messages.
    std::string owner;
    base::Path folder;
    std::vector<PlacedFile> files;
    /// Set if `folder` holds what this environment had before, so that links to it share nothing new.
    bool is_environments_own = false;
};

/// All that one transaction does to an environment's files.
struct Change {
    /// `.dist-info` folders, which go with the files that they list, and debris.
    std::vector<base::Path> removed;
    /// Where two have the same file, the later wins.
    std::vector<Payload> added;
};

} // namespace rwheel::env
