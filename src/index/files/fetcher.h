#pragma once

#include "index/files/download.h"
#include "index/files/reuse.h"

namespace rwheel::index {

/// Brings files into the cache, checked against their hashes: wheels unpacked, or any file as it is.
class Fetcher {
public:
    explicit Fetcher(ClientParts& parts);

    std::vector<wheel::StoredWheel> fetch_wheels(const std::vector<Wanted>& wheels, const OnArrival& on_arrival);
    std::vector<Downloaded> download(const std::vector<Wanted>& files);
    FileSize size_of(const Wanted& wanted, bool may_ask);

private:
    /// Reads a file as it arrives. `verify` waits for its end and returns its SHA-256, or throws if that is wrong.
    using Reader = std::function<void(Spool& spool, const std::function<std::string()>& verify)>;

    std::optional<wheel::StoredWheel> find_wheel(const Wanted& wanted, const Hashes& known) const;
    std::optional<Downloaded> find_file(const Wanted& wanted, const Hashes& known) const;
    [[nodiscard]] base::Path file_path(const Wanted& wanted, std::string_view sha256) const;
    Hashes remembered_hashes(const Wanted& wanted, const std::stop_token& stop);

    wheel::StoredWheel fetch_wheel(const Wanted& wanted, const std::stop_token& stop);
    wheel::StoredWheel add_local_wheel(const Wanted& wanted, const base::Path& path);
    Downloaded fetch_file(const Wanted& wanted, const std::stop_token& stop);
    Downloaded check_local_file(const Wanted& wanted, const base::Path& path) const;

    /// Returns early if `found` comes true while another process fetches the same file.
    void receive(const Wanted& wanted, const std::stop_token& stop, const std::function<bool()>& found,
                 const Reader& reader);
    void read_download(const Wanted& wanted, Download& download, Spool& spool, const Reader& reader);

    ClientParts& parts_;
    Turns large_files_;
    Reuse reuse_{parts_};
};

} // namespace rwheel::index
