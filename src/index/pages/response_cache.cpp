#include "index/pages/response_cache.h"

#include "base/hash.h"
#include "base/os/system.h"
#include "wheel/packed.h"

namespace rwheel::index {
namespace {

struct Entry {
    std::string validator;
    std::int64_t fresh_until = 0;
    std::string content;
};

std::optional<Entry> load(const base::Path& path) {
    auto bytes = base::read_file_if_present(path).value_or("");
    auto in = wheel::PackedReader::open(bytes);
    if (!in) {
        return std::nullopt;
    }
    Entry entry{std::string(in->text()), in->signed_number()};
    // A page can have megabytes, so the buffer is kept and not copied.
    const std::string_view content = in->text();
    const auto start = static_cast<std::size_t>(content.data() - bytes.data());
    bytes.resize(start + content.size());
    entry.content = std::move(bytes.erase(0, start));
    return entry;
}

void save(const base::Path& path, const Entry& entry) {
    wheel::PackedWriter out;
    out.text(entry.validator);
    out.signed_number(entry.fresh_until);
    out.text(entry.content);
    base::write_file_atomically(path, std::move(out).finish());
}

} // namespace

std::optional<std::string> ResponseCache::get(CachedRequest wanted, Reach reach) const {
    const auto key = http_.mirrors().address_of(wanted.request.url).requested + '\n' + wanted.variant;
    const auto path = cache_.bucket(wheel::Bucket::Responses) / base::sha256(key).hex();
    const auto& options = http_.options();
    const auto now = base::unix_time();

    auto old = load(path);
    if (old && (options.offline || (!options.refresh && (wanted.immutable || now < old->fresh_until)))) {
        return std::move(old->content);
    }
    if (reach == Reach::Cache) {
        return std::nullopt;
    }
    if (old && !old->validator.empty()) {
        wanted.request.headers.push_back(unless_unchanged_header(old->validator));
    }
    if (options.refresh) {
        wanted.request.headers.emplace_back("Cache-Control: max-age=0");
    }
    wanted.request.compressible = true;
    const auto response = http_.get(wanted.request);

    Entry entry;
    bool worth_saving = true;
    if (old && response.status == 304) {
        entry = {std::move(old->validator), response.fresh_until(now), std::move(old->content)};
        worth_saving = entry.fresh_until > now;
    } else {
        auto digested = wanted.digest(response);
        entry.content = std::move(digested.content);
        if (response.succeeded() && !response.forbids_storing()) {
            entry.validator = response.validator();
            entry.fresh_until = response.fresh_until(now);
        }
        const bool same = old && old->fresh_until == entry.fresh_until && old->validator == entry.validator &&
                          old->content == entry.content;
        worth_saving = digested.storable && !same;
    }
    if (worth_saving) {
        save(path, entry);
    }
    return std::move(entry.content);
}

} // namespace rwheel::index
