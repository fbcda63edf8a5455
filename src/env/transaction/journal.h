#pragma once

#include "env/environment.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::env {

/// A file or a whole folder that leaves, arrives, or both.
struct Swap {
    /// From the environment's root, with `/`.
    std::string path;
    bool leaves = false;
    bool arrives = false;

    bool operator==(const Swap&) const = default;
};

/// The renames that a transaction is about to make, in `.rwheel/journal.json`.
///
///     {"version": 1, "id": 7, "folder": "1f9c...", "swaps": [{"path": "...", "leaves": true, "arrives": true}]}
///
/// The file appears by a rename after a sync, before the environment is touched, so it is whole or absent. While it is
/// there the transaction is open: it is committed if the state's history has reached `id`, and is otherwise reverted.
/// Progress is not written down, as it can be read off the work folder, `.rwheel/work/FOLDER`:
///
///     old/        what has left, laid out as it was
///     new/        what has yet to arrive
///     clearing    an empty file, renamed to `filling` for as long as all that leaves is in old/
///     state.json  the state before; it goes once old/ holds nothing of the user's, and then there is no undo
///     checkouts/  see checkouts.h; they move before the swaps are known, under a journal that has none yet
struct Journal {
    std::int64_t id = 0;
    std::string folder;
    /// Each `.dist-info` leaves before, and arrives after, the files that it lists.
    std::vector<Swap> swaps;

    static base::Path file_of(const Environment& environment);
    static std::optional<Journal> read(const Environment& environment);
    /// Throws if it is damaged, or names a path outside the environment.
    static Journal parse(std::string_view text, const Environment& environment);
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Path work_folder(const Environment& environment) const;
    void write(const Environment& environment) const;
};

/// Holds the work folder of the open transaction, and those of past ones that can be undone.
base::Path work_root(const Environment& environment);

} // namespace rwheel::env
