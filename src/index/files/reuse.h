#pragma once

#include "index/files/hash_check.h"
#include "index/files/turns.h"
#include "index/parts.h"

namespace rwheel::index {

/// Brings wheels into the store from what is already on the machine. Whatever goes wrong, the answer is only that the
/// wheel must be downloaded.
///
/// A whole wheel in pip's cache is taken if it has the hash that is known for it. Any other copy is proved file by file
/// against the RECORD of the wheel on the server, which takes a few small ranges of that.
class Reuse {
public:
    explicit Reuse(ClientParts& parts) : parts_(parts) {}

    /// The name of the store's entry for the wheel, if it has been proved. `origin` is what is known of its URL.
    [[nodiscard]] std::string entry_of(const Wanted& wanted, const std::optional<wheel::Origin>& origin) const;
    [[nodiscard]] std::optional<wheel::StoredWheel> find(const Wanted& wanted,
                                                         const std::optional<wheel::Origin>& origin) const;
    /// Makes no request.
    bool has_copy(const Wanted& wanted);
    std::optional<wheel::StoredWheel> take(const Wanted& wanted, const std::stop_token& stop);
    /// Says what has been taken since the last call.
    void tell();

private:
    [[nodiscard]] std::optional<CachedBody> body_of(const Wanted& wanted) const;
    /// Those that are worth a proof.
    std::vector<Copy> copies_of(const Wanted& wanted);
    std::optional<wheel::StoredWheel> take_whole(const Wanted& wanted, const CachedBody& body);
    std::optional<wheel::StoredWheel> prove(const Wanted& wanted, std::vector<Copy> copies,
                                            const std::optional<CachedBody>& body, const std::stop_token& stop);
    std::optional<wheel::Origin> origin_of(const File& file, const std::stop_token& stop);
    void count(const std::string& place, std::uint64_t bytes);

    ClientParts& parts_;
    /// Apart from the downloads', so that the link is never idle while files are copied.
    Turns large_files_{3};
    std::mutex mutex_;
    /// By place, how many wheels and their size.
    std::map<std::string, std::pair<std::size_t, std::uint64_t>> taken_;
};

} // namespace rwheel::index
