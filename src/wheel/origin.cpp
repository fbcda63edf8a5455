#include "wheel/origin.h"

#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "wheel/packed.h"

namespace rwheel::wheel {
namespace {

base::Path path_of(const Cache& cache, std::string_view key) {
    return cache.bucket(Bucket::Origins) / base::sha256(key).hex();
}

} // namespace

std::optional<Origin> Origin::load(const Cache& cache, std::string_view key) {
    const auto bytes = base::read_file_if_present(path_of(cache, key)).value_or("");
    auto in = PackedReader::open(bytes);
    if (!in) {
        return std::nullopt;
    }
    Origin origin;
    origin.validator = in->text();
    origin.size = in->number();
    origin.fresh_until = in->signed_number();
    origin.hashes.resize(in->count());
    for (auto& hash : origin.hashes) {
        hash = in->hash();
    }
    origin.metadata = in->text();
    return origin;
}

Origin Origin::of_local_file(const Cache& cache, const base::Path& path) {
    const auto info = base::file_info(path);
    if (!info || info->kind != base::FileKind::File) {
        throw base::not_found(fmt::format("there is no file `{}`", base::to_text(path)));
    }
    Origin now{.validator = std::to_string(info->modified_ns), .size = info->size};
    auto known = load(cache, base::file_url(path));
    return known && known->validator == now.validator && known->size == now.size ? std::move(*known) : std::move(now);
}

void Origin::save(const Cache& cache, std::string_view key) const {
    PackedWriter out;
    out.text(validator);
    out.number(size);
    out.signed_number(fresh_until);
    out.number(hashes.size());
    for (const auto& hash : hashes) {
        out.hash(hash);
    }
    out.text(metadata);
    base::write_file_atomically(path_of(cache, key), std::move(out).finish());
}

} // namespace rwheel::wheel
