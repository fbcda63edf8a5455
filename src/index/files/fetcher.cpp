#include "index/files/fetcher.h"

#include "base/hash.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "spec/filename.h"
#include "wheel/dist_info.h"

#include <algorithm>
#include <future>
#include <numeric>

namespace rwheel::index {
namespace {

/// The SHA-256 that the index gives, which leads to the cache with no request.
Hashes published_hashes(const Wanted& wanted) {
    const auto sha256 = spec::find_sha256(wanted.file.hashes);
    return sha256 ? Hashes{*sha256} : Hashes();
}

/// Looks each file up by its published hash, then fetches the rest, the most urgent first, until one fails.
template <typename Result, typename Find, typename Fetch>
std::vector<Result> find_or_fetch(ClientParts& parts, const std::vector<Wanted>& wanted, const Find& find,
                                  const Fetch& fetch) {
    std::vector<Result> results(wanted.size());
    std::vector<char> is_found(wanted.size());
    base::parallel_for(wanted.size(), [&](std::size_t index) {
        auto found = find(wanted[index], published_hashes(wanted[index]));
        is_found[index] = found ? 1 : 0;
        results[index] = std::move(found).value_or(Result());
    });
    std::vector<std::size_t> missing(wanted.size());
    std::iota(missing.begin(), missing.end(), 0);
    std::erase_if(missing, [&](std::size_t index) { return is_found[index] != 0; });
    std::ranges::stable_sort(missing, std::greater(), [&](std::size_t index) {
        return Urgency::of(wanted[index].file.filename, wanted[index].file.size.value_or(0));
    });

    ChildStop stop(parts.stop.get_token());
    std::exception_ptr first_failure;
    const auto fetch_one = [&](std::size_t position) {
        try {
            throw_if_stopped(stop.token());
            results[missing[position]] = fetch(wanted[missing[position]], stop.token());
        } catch (...) {
            if (stop.request()) {
                first_failure = std::current_exception();
            }
        }
    };
    base::parallel_for(missing.size(), fetch_one, max_requests_per_host);
    if (first_failure) {
        std::rethrow_exception(first_failure);
    }
    throw_if_stopped(stop.token());
    return results;
}

} // namespace

// One more than the processors, as some of the time goes to waiting for bytes.
Fetcher::Fetcher(ClientParts& parts) : parts_(parts), large_files_(std::min(base::processor_count() + 1, 4U)) {}

std::vector<wheel::StoredWheel> Fetcher::fetch_wheels(const std::vector<Wanted>& wheels, const OnArrival& on_arrival) {
    std::atomic<unsigned> under_way = 0;
    const auto fetch = [&](const Wanted& wanted, const std::stop_token& stop) {
        ++under_way;
        wheel::StoredWheel stored = fetch_wheel(wanted, stop);
        if (--under_way > 0 && on_arrival) {
            on_arrival(stored);
        }
        return stored;
    };
    const auto find = [&](const Wanted& wanted, const Hashes& known) {
        auto stored = find_wheel(wanted, known);
        return stored ? std::move(stored) : reuse_.find(wanted, std::nullopt);
    };
    auto stored = find_or_fetch<wheel::StoredWheel>(parts_, wheels, find, fetch);
    reuse_.tell();
    return stored;
}

std::vector<Downloaded> Fetcher::download(const std::vector<Wanted>& files) {
    return find_or_fetch<Downloaded>(parts_, files, std::bind_front(&Fetcher::find_file, this),
                                     std::bind_front(&Fetcher::fetch_file, this));
}

FileSize Fetcher::size_of(const Wanted& wanted, bool may_ask) {
    const File& file = wanted.file;
    if (const auto path = parts_.http.local_path(file.url)) {
        return {base::file_info(*path).value_or(base::FileInfo()).size, true};
    }
    const std::string key = parts_.origins.key(file);
    const auto published = spec::find_sha256(file.hashes);
    const auto origin = file.size && published ? std::nullopt : wheel::Origin::load(parts_.cache, key);
    const auto sha256 = published ? published : origin ? spec::find_sha256(origin->hashes) : std::nullopt;
    const wheel::Bucket bucket = spec::is_wheel_name(file.filename) ? wheel::Bucket::Wheels : wheel::Bucket::Files;
    FileSize size{origin && origin->size > 0 ? origin->size : file.size,
                  sha256 && base::exists(parts_.cache.bucket(bucket) / sha256->hex)};
    if (!size.is_at_hand && bucket == wheel::Bucket::Wheels) {
        const std::string proved = reuse_.entry_of(wanted, origin);
        size.is_at_hand = !proved.empty() && base::exists(parts_.cache.bucket(bucket) / proved);
        size.has_copy = !size.is_at_hand && reuse_.has_copy(wanted);
    }
    if (size.bytes || size.is_at_hand || !may_ask || parts_.http.options().offline) {
        return size;
    }
    const Response response = parts_.http.get(first_byte_request(file, parts_.stop.get_token()));
    if (!response.succeeded()) {
        throw status_error(file.url, response.status);
    }
    size.bytes = response.file_size();
    if (size.bytes && !origin) {
        wheel::Origin{std::string(response.validator()), *size.bytes}.save(parts_.cache, key);
    }
    return size;
}

std::optional<wheel::StoredWheel> Fetcher::find_wheel(const Wanted& wanted, const Hashes& known) const {
    auto stored = passes_check(wanted, known) ? parts_.store.find(known.front().hex) : std::nullopt;
    // If it is some other wheel, fetching this one will show whether the hash or the name is wrong.
    return stored && wheel::names_release(wanted.file.filename, stored->name, stored->version, parts_.store.agreement())
               ? std::move(stored)
               : std::nullopt;
}

std::optional<Downloaded> Fetcher::find_file(const Wanted& wanted, const Hashes& known) const {
    if (!passes_check(wanted, known)) {
        return std::nullopt;
    }
    const auto& sha256 = known.front().hex;
    const auto path = file_path(wanted, sha256);
    const auto info = base::file_info(path);
    return info && base::hash_file(path).hex() == sha256 ? std::optional(Downloaded{path, sha256, info->size})
                                                         : std::nullopt;
}

base::Path Fetcher::file_path(const Wanted& wanted, std::string_view sha256) const {
    const auto& name = wanted.file.filename;
    const bool usable =
        name.find_first_not_of('.') != std::string::npos && name.find_first_of("/\\:") == std::string::npos;
    return parts_.cache.bucket(wheel::Bucket::Files) / sha256 / base::to_path(usable ? name : "download");
}

Hashes Fetcher::remembered_hashes(const Wanted& wanted, const std::stop_token& stop) {
    const auto origin = parts_.origins.current(wanted.file, stop);
    return origin ? origin->hashes : Hashes();
}

wheel::StoredWheel Fetcher::fetch_wheel(const Wanted& wanted, const std::stop_token& stop) {
    if (const auto path = parts_.http.local_path(wanted.file.url)) {
        return add_local_wheel(wanted, *path);
    }
    std::optional<wheel::StoredWheel> stored;
    const auto found = [&] {
        const auto origin = parts_.origins.current(wanted.file, stop);
        stored = find_wheel(wanted, origin ? origin->hashes : Hashes());
        return stored || (stored = reuse_.find(wanted, origin));
    };
    if (!found()) {
        stored = reuse_.take(wanted, stop);
    }
    if (stored) {
        return std::move(*stored);
    }
    receive(wanted, stop, found, [&](Spool& spool, const auto& verify) {
        std::optional<wheel::StagedWheel> staged;
        try {
            staged.emplace(parts_.store.stage(spool, wanted.file.filename));
        } catch (const base::Error& error) {
            if (error.kind() != base::ErrorKind::BadInput && error.kind() != base::ErrorKind::Disk) {
                throw;
            }
            // A wrong hash explains any damage, and says more.
            if (error.kind() == base::ErrorKind::BadInput && wanted.has_hash()) {
                verify();
            }
            throw error.within(base::without_credentials(wanted.file.url));
        }
        stored = parts_.store.publish(std::move(*staged), verify());
        spool.discard();
    });
    return std::move(*stored);
}

wheel::StoredWheel Fetcher::add_local_wheel(const Wanted& wanted, const base::Path& path) {
    const auto size = wheel::Origin::of_local_file(parts_.cache, path).size;
    const Turns::Turn turn(large_files_, Urgency::of(wanted.file.filename, size));
    try {
        auto stored = parts_.store.add_file(path, wanted.file.filename);
        if (!passes_check(wanted, {{"sha256", stored.sha256}})) {
            check_local_file(wanted, path);
        }
        check_size(wanted, size);
        return stored;
    } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::BadInput && wanted.has_hash()) {
            check_local_file(wanted, path);
        }
        throw;
    }
}

Downloaded Fetcher::fetch_file(const Wanted& wanted, const std::stop_token& stop) {
    if (const auto path = parts_.http.local_path(wanted.file.url)) {
        return check_local_file(wanted, *path);
    }
    std::optional<Downloaded> file;
    const auto found = [&] { return (file = find_file(wanted, remembered_hashes(wanted, stop))).has_value(); };
    if (found()) {
        return std::move(*file);
    }
    receive(wanted, stop, found, [&](Spool& spool, const auto& verify) {
        const auto sha256 = verify();
        file = Downloaded{file_path(wanted, sha256), sha256, spool.size()};
        spool.discard(file->path);
    });
    return std::move(*file);
}

Downloaded Fetcher::check_local_file(const Wanted& wanted, const base::Path& path) const {
    auto origin = wheel::Origin::of_local_file(parts_.cache, path);
    if (!can_check(wanted, origin.hashes)) {
        wheel::FileSource source(path);
        origin.hashes = compute_hashes(wanted, source);
        origin.save(parts_.cache, base::file_url(path));
    }
    check_hashes(wanted, origin.hashes);
    check_size(wanted, origin.size);
    return {path, origin.hashes.front().hex, origin.size};
}

void Fetcher::receive(const Wanted& wanted, const std::stop_token& stop, const std::function<bool()>& found,
                      const Reader& reader) {
    const auto& file = wanted.file;
    Spool spool(parts_.cache, parts_.origins.key(file), wanted.has_hash(), [&] { report_waiting(parts_, file); });
    if (found()) {
        return;
    }
    const auto known = parts_.origins.current(file, stop);
    const bool kept_from_resolving =
        spool.is_complete() && known && known->validator == spool.validator() && known->size == spool.size();

    for (bool first_try = true;; first_try = false) {
        bool doubtful = false;
        try {
            Download download(parts_, file, spool, wanted.has_hash(), stop);
            if (!first_try || !kept_from_resolving) {
                download.begin(first_try ? std::optional(Spool::block_size) : std::nullopt);
            }
            const Turns::Turn turn(large_files_, Urgency::of(file.filename, spool.size()));
            download.continue_in_background();
            doubtful = download.is_doubtful();
            read_download(wanted, download, spool, reader);
            return;
        } catch (const base::Error& error) {
            const bool changed = dynamic_cast<const RangeRefused*>(&error) != nullptr;
            if (!changed && error.kind() != base::ErrorKind::BadInput) {
                throw;
            }
            spool.discard();
            if (!first_try || !(changed || doubtful)) {
                throw;
            }
            parts_.reporter.detail(fmt::format("Fetching {} afresh, in one piece: {}", file.filename, error.message()));
        }
    }
}

void Fetcher::read_download(const Wanted& wanted, Download& download, Spool& spool, const Reader& reader) {
    auto hashing = std::async(spool.size() > Spool::block_size ? std::launch::async : std::launch::deferred,
                              [&] { return compute_hashes(wanted, spool); });
    const auto verify = [&] {
        auto origin = download.origin();
        origin.hashes = hashing.get();
        check_hashes(wanted, origin.hashes);
        check_size(wanted, spool.size());
        parts_.origins.remember(wanted.file, origin);
        return origin.hashes.front().hex;
    };
    try {
        reader(spool, verify);
    } catch (...) {
        // The hashing thread may be waiting for bytes.
        spool.fail(std::current_exception());
        throw;
    }
}

} // namespace rwheel::index
