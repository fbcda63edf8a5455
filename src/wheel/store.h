#pragma once

#include "wheel/assemble.h"
#include "wheel/cache.h"
#include "wheel/stored_wheel.h"

#include <optional>
#include <string_view>

namespace rwheel::wheel {

/// A wheel that is unpacked and checked, but not in the store until its hash is known.
struct StagedWheel {
    base::TempDirectory folder;
    StoredWheel content;
};

/// Unpacked wheels by the SHA-256 of the wheel file. Any thread or process may use it at any time.
///
///     wheels-v1/SHA256/manifest   see manifest.h
///                     /tree/      the files
///                     /side/      whatever other layers derive from them
///                     /settled    present once the files are known to have reached the disk
///
/// A wheel that was put together from a copy is kept under a hash of where it was proved, and not under the hash that
/// its index claims. So no other index can put files behind a wheel's hash, and a demand for that hash is not met by
/// it.
///
/// An entry counts once it has its manifest, which arrives with the rest or last. Nothing is synced, so a power cut may
/// leave files of the right size with the wrong content: an entry that has not settled is checked by CRC at its first
/// use after a restart.
class Store {
public:
    explicit Store(const Cache& cache, Agreement agreement = Agreement::NameAndVersion)
        : cache_(cache), agreement_(agreement) {}

    [[nodiscard]] Agreement agreement() const noexcept { return agreement_; }

    /// Nothing if the entry is absent, or has a file that was edited or lost; adding the wheel again replaces it.
    [[nodiscard]] std::optional<StoredWheel> find(std::string_view sha256) const;
    /// A file whose path, size and time are as they were last time is not read again. `filename` is for a wheel
    /// that is not kept under its own.
    [[nodiscard]] StoredWheel add_file(const base::Path& wheel, std::string filename = {}) const;

    /// For a wheel that is used once, from where it is staged.
    [[nodiscard]] StagedWheel stage_file(const base::Path& wheel) const;

    /// Unpacks as the bytes arrive. Refuses an archive that is unsafe, damaged or not what `filename` says.
    [[nodiscard]] StagedWheel stage(ByteSource& source, std::string_view filename) const;
    /// The same, with the files of `copy`; nothing if that is not the wheel.
    [[nodiscard]] std::optional<StagedWheel> stage_copy(ByteSource& source, const UnpackedCopy& copy,
                                                        std::string_view filename) const;
    [[nodiscard]] StoredWheel publish(StagedWheel staged, std::string_view sha256) const;

private:
    [[nodiscard]] StagedWheel seal(base::TempDirectory folder, StoredWheel content, std::string_view filename) const;

    const Cache& cache_;
    Agreement agreement_;
};

} // namespace rwheel::wheel
