#include "index/files/reuse.h"

#include "base/hash.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "index/files/remote_zip.h"
#include "index/waiting.h"
#include "wheel/record.h"

#include <future>

namespace rwheel::index {
namespace {

/// A smaller wheel arrives in the one request that a proof would begin with.
constexpr std::uint64_t least_to_prove = mib;
/// Each that fails may have been read whole.
constexpr std::size_t most_copies_tried = 3;
constexpr const char* pips_cache = "pip's cache";

/// About that of the wheel, where its index gives none.
std::uint64_t estimated_size(const Copy& copy) {
    constexpr std::uint64_t usual_ratio = 3;
    std::uint64_t size = 0;
    base::try_on_disk([&] {
        const base::Path file = copy.record / "RECORD";
        if (const auto rows = wheel::parse_record(base::is_file(file) ? base::read_file(file) : "")) {
            std::ranges::for_each(*rows, [&](const wheel::RecordEntry& it) { size += it.size.value_or(0); });
        }
    });
    return size / usual_ratio;
}

} // namespace

std::string Reuse::entry_of(const Wanted& wanted, const std::optional<wheel::Origin>& origin) const {
    const bool is_named_by_hash = !wanted.file.hashes.empty();
    if (wanted.needs_whole_file() || (!is_named_by_hash && (!origin || origin->validator.empty()))) {
        return {};
    }
    const std::string state = is_named_by_hash ? "" : fmt::format("{} {}", origin->validator, origin->size);
    // No ZIP file is this text, so it is no wheel's own hash.
    return base::sha256(fmt::format("proved {} {}", parts_.origins.key(wanted.file), state)).hex();
}

std::optional<wheel::StoredWheel> Reuse::find(const Wanted& wanted, const std::optional<wheel::Origin>& origin) const {
    const std::string entry = entry_of(wanted, origin);
    auto stored = entry.empty() ? std::nullopt : parts_.store.find(entry);
    if (stored) {
        stored->sha256.clear();
    }
    return stored;
}

std::optional<CachedBody> Reuse::body_of(const Wanted& wanted) const {
    const auto body = parts_.copies.in_pips_cache(parts_.http.mirrors().address_of(wanted.file.url));
    const bool may_prove = !wanted.needs_whole_file() && !parts_.options.offline;
    return body && (wanted.has_hash() || (may_prove && body->size >= least_to_prove)) ? body : std::nullopt;
}

std::vector<Copy> Reuse::copies_of(const Wanted& wanted) {
    const std::optional<std::uint64_t>& size = wanted.file.size;
    if (wanted.needs_whole_file() || parts_.options.offline || size.value_or(least_to_prove) < least_to_prove) {
        return {};
    }
    std::vector<Copy> copies = parts_.copies.of(wanted.file);
    std::erase_if(copies, [&](const Copy& it) { return !size && estimated_size(it) < least_to_prove; });
    return copies;
}

bool Reuse::has_copy(const Wanted& wanted) {
    return body_of(wanted) || !copies_of(wanted).empty();
}

std::optional<wheel::StoredWheel> Reuse::take(const Wanted& wanted, const std::stop_token& stop) {
    const auto attempt = [&](const auto& way) -> std::optional<wheel::StoredWheel> {
        try {
            return way();
        } catch (const base::Error& error) {
            throw_if_stopped(stop);
            parts_.reporter.detail(fmt::format("Not reusing {}: {}", wanted.file.filename, error.message()));
            return std::nullopt;
        }
    };
    auto body = body_of(wanted);
    if (body && wanted.has_hash()) {
        if (auto stored = attempt([&] { return take_whole(wanted, *body); })) {
            return stored;
        }
        body.reset();
    }
    std::vector<Copy> copies = copies_of(wanted);
    return copies.empty() && !body ? std::nullopt
                                   : attempt([&] { return prove(wanted, std::move(copies), body, stop); });
}

std::optional<wheel::StoredWheel> Reuse::take_whole(const Wanted& wanted, const CachedBody& body) {
    const Turns::Turn turn(large_files_, Urgency::of(wanted.file.filename, body.size));
    wheel::FileSource source(body.file, body.start, body.size);
    auto hashing = std::async(body.size > mib ? std::launch::async : std::launch::deferred,
                              [&] { return compute_hashes(wanted, source); });
    wheel::StagedWheel staged = parts_.store.stage(source, wanted.file.filename);
    const Hashes hashes = hashing.get();
    check_hashes(wanted, hashes);
    check_size(wanted, body.size);
    wheel::Origin origin = wheel::Origin::load(parts_.cache, parts_.origins.key(wanted.file)).value_or(wheel::Origin());
    if (!wanted.file.hashes.empty()) {
        origin.size = body.size;
        origin.hashes = hashes;
        parts_.origins.remember(wanted.file, origin);
    }
    count(pips_cache, body.size);
    return parts_.store.publish(std::move(staged), hashes.front().hex);
}

std::optional<wheel::Origin> Reuse::origin_of(const File& file, const std::stop_token& stop) {
    const Response response = parts_.http.get(first_byte_request(file, stop));
    if (response.status != 206 || !response.file_size()) {
        return std::nullopt;
    }
    wheel::Origin origin{std::string(response.validator()), *response.file_size(),
                         response.fresh_until(base::unix_time())};
    const auto known = wheel::Origin::load(parts_.cache, parts_.origins.key(file));
    return known && known->validator == origin.validator && known->size == origin.size ? known : origin;
}

std::optional<wheel::StoredWheel> Reuse::prove(const Wanted& wanted, std::vector<Copy> copies,
                                               const std::optional<CachedBody>& body, const std::stop_token& stop) {
    const File& file = wanted.file;
    const auto origin = origin_of(file, stop);
    const std::string entry = entry_of(wanted, origin);
    if (!origin || entry.empty()) {
        return std::nullopt;
    }
    const Turns::Turn turn(large_files_, Urgency::of(wanted.file.filename, origin->size));
    // With no hash to compare, a whole wheel is worth no more than its files.
    std::optional<wheel::StagedWheel> unpacked;
    if (body && copies.empty() && body->size == origin->size) {
        wheel::FileSource source(body->file, body->start, body->size);
        unpacked.emplace(parts_.store.stage(source, file.filename));
        copies.push_back({{unpacked->content.root}, pips_cache});
    }
    const auto remote = open_by_range(parts_, file, *origin);
    for (const Copy& copy : std::span(copies).first(std::min(copies.size(), most_copies_tried))) {
        if (auto staged = parts_.store.stage_copy(*remote, copy.files, file.filename)) {
            parts_.origins.remember(file, *origin);
            count(copy.place, origin->size);
            wheel::StoredWheel stored = parts_.store.publish(std::move(*staged), entry);
            stored.sha256.clear();
            return stored;
        }
        parts_.reporter.detail(fmt::format("Not reusing {}: its files in {} differ", file.filename, copy.place));
    }
    return std::nullopt;
}

void Reuse::count(const std::string& place, std::uint64_t bytes) {
    const std::scoped_lock guard(mutex_);
    ++taken_[place].first;
    taken_[place].second += bytes;
}

void Reuse::tell() {
    const std::scoped_lock guard(mutex_);
    for (const auto& [place, amount] : std::exchange(taken_, {})) {
        parts_.reporter.step(fmt::format("Reused {} ({}) from {}", base::counted(amount.first, "wheel"),
                                         base::format_bytes(amount.second), place));
    }
}

} // namespace rwheel::index
