#pragma once

#include "index/client.h"
#include "index/http/mirrors.h"
#include "wheel/assemble.h"

#include <map>
#include <mutex>
#include <set>

namespace rwheel::index {

/// A wheel file, inside a file of pip's cache.
struct CachedBody {
    base::Path file;
    std::uint64_t start = 0;
    std::uint64_t size = 0;
};

/// Where other tools have left wheels on this machine. Their layouts are private, so what is found is only a hint.
class Copies {
public:
    explicit Copies(const Options& options) : options_(options) {}

    void add_environments(EnvironmentList list);
    [[nodiscard]] std::optional<CachedBody> in_pips_cache(const Address& address) const;
    /// Of any version, with those in uv's cache first, as nobody edits them.
    std::vector<Copy> of(const spec::PackageName& name);
    /// Those that have the version and the Python of the wheel.
    std::vector<Copy> of(const File& wheel);

private:
    void read_environment(const base::Path& root);

    const Options& options_;
    std::mutex mutex_;
    std::vector<EnvironmentList> unread_;
    std::set<base::Path> read_;
    std::multimap<spec::PackageName, Copy> installed_;
};

} // namespace rwheel::index
