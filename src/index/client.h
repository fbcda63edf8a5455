#pragma once

#include "base/reporter.h"
#include "index/location.h"
#include "index/options.h"
#include "index/pages/listing.h"
#include "spec/metadata.h"
#include "spec/tag.h"
#include "wheel/store.h"

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

/// A file to fetch. It must have the hash that its index gives.
struct Wanted {
    File file;
    /// From `--hash` or a lock: if there are any, it must also have one of these.
    std::vector<spec::FileHash> allowed_hashes;
    /// Whether the caller is to be told the file's own hash.
    bool is_to_hash = false;

    [[nodiscard]] bool has_hash() const { return !file.hashes.empty() || !allowed_hashes.empty(); }
    /// Whether only the file itself will do, and not the files in it. A hash in a URL is the user's, and not an
    /// index's.
    [[nodiscard]] bool needs_whole_file() const {
        return is_to_hash || !allowed_hashes.empty() || (file.index.empty() && !file.hashes.empty());
    }
};

/// A release that another tool has unpacked on this machine.
struct Copy {
    wheel::UnpackedCopy files;
    /// "uv's cache", or the environment's folder.
    std::string place;
    spec::Version version;
    /// Its `.dist-info`.
    base::Path record;

    [[nodiscard]] std::vector<spec::Tag> tags() const;
};

/// Gives the roots of environments. It is called only once a wheel is found to be missing.
using EnvironmentList = std::function<std::vector<base::Path>()>;

struct Downloaded {
    /// In the cache and under its own file name, or where it lay already if it is local. Not to be changed.
    base::Path path;
    std::string sha256;
    std::uint64_t size = 0;
};

/// Called, on any thread, for each wheel that was not in the store and now is, while others are still to come.
using OnArrival = std::function<void(const wheel::StoredWheel&)>;

struct FileSize {
    /// Nothing if neither the index nor the server has told.
    std::optional<std::uint64_t> bytes;
    /// It is in the cache, or on this machine, so it costs no download.
    bool is_at_hand = false;
    /// Another tool has left what looks like it on this machine, which is yet to be proved.
    bool has_copy = false;
};

/// Everything that rwheel gets from indexes and URLs. Any thread may call it, and nothing starts before its first use.
///
/// A page or a file's metadata is fetched once in a client's life, and references to it last as long.
class Client {
public:
    Client(Options options, base::Reporter& reporter);
    /// Abandons what is still being prefetched.
    ~Client();

    [[nodiscard]] const wheel::Cache& cache() const noexcept;
    [[nodiscard]] const wheel::Store& store() const noexcept;

    /// Lets files on the location's host use its credentials. Asking for one of its pages does the same.
    void add_credentials(const Location& location);
    /// The same for the login in UV_INDEX_NAME_USERNAME and UV_INDEX_NAME_PASSWORD, if there is one.
    void add_named_index(std::string_view name, std::string_view url);
    void add_stored_login(std::string_view url, Login login);

    /// Starts the fetch if need be, and returns at once: true if `page` would not wait.
    bool prefetch_page(const Location& location, const spec::PackageName& project);
    /// Throws only on Ctrl-C.
    const Listing& page(const Location& location, const spec::PackageName& project);

    /// Starts the fetch if need be, and returns at once: true if `metadata` would not wait.
    bool prefetch_metadata(const File& wheel);
    /// A failure means that this wheel is unusable: its metadata is bad, or disagrees with its name.
    /// Failures of the network and the disk are thrown, as are a wrong hash and a damaged archive.
    const base::Result<spec::CoreMetadata>& metadata(const File& wheel);

    /// How many fetches of pages and metadata have ended, well or badly.
    [[nodiscard]] std::uint64_t arrivals() const;
    /// Waits until there are more than `seen`, and returns how many.
    std::uint64_t wait_for_arrival(std::uint64_t seen);

    /// As far as the index and the cache know it. If they do not, `may_ask` allows a request for its first byte.
    FileSize size_of(const Wanted& wanted, bool may_ask);

    /// Lets wheels be put together from what these have installed.
    void look_in(EnvironmentList environments);
    std::vector<Copy> copies_of(const spec::PackageName& name);

    /// Brings wheels into the store, in parallel, and returns them in order. The first failure stops the rest.
    std::vector<wheel::StoredWheel> fetch_wheels(const std::vector<Wanted>& wheels, const OnArrival& on_arrival = {});
    /// The files themselves, not unpacked, in parallel and in order.
    std::vector<Downloaded> download(const std::vector<Wanted>& files);
    /// A small text file, such as a requirements file or a catalogue, as UTF-8.
    std::string text(std::string_view url);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace rwheel::index
