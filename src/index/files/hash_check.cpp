#include "index/files/hash_check.h"

#include "base/hash.h"
#include "base/lists.h"
#include "base/os/interrupt.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "index/limits.h"

#include <algorithm>

namespace rwheel::index {
namespace {

Hashes claimed_by_source(const Wanted& wanted) {
    return wanted.file.hashes.empty() ? Hashes() : Hashes{wanted.file.hashes.front()};
}

std::vector<std::string> algorithms_for(const Wanted& wanted) {
    std::vector<std::string> algorithms{"sha256"};
    for (const Hashes& hashes : {claimed_by_source(wanted), wanted.allowed_hashes}) {
        for (const spec::FileHash& hash : hashes) {
            base::add_once(algorithms, hash.algorithm);
        }
    }
    return algorithms;
}

bool has_one_of(const Hashes& actual, const Hashes& expected) {
    return expected.empty() || std::ranges::find_first_of(actual, expected) != actual.end();
}

} // namespace

base::Error hash_mismatch(std::string_view url, const Hashes& expected, Hashes actual, std::string hint) {
    std::erase_if(actual, [&](const spec::FileHash& hash) {
        return std::ranges::find(expected, hash.algorithm, &spec::FileHash::algorithm) == expected.end();
    });
    return base::bad_input(fmt::format("hash mismatch for {}\n  expected {}\n  but got  {}",
                                       base::without_credentials(url), base::join(expected, "\n        or "),
                                       base::join(actual, "\n       and ")),
                           std::move(hint));
}

Hashes compute_hashes(const Wanted& wanted, wheel::ByteSource& source) {
    const auto algorithms = algorithms_for(wanted);
    std::vector<base::Hasher> hashers(algorithms.begin(), algorithms.end());
    const auto size = source.size();
    std::vector<char> buffer(std::min(size, 256 * kib));
    for (std::uint64_t offset = 0; offset < size;) {
        base::throw_if_interrupted();
        const auto count = source.read(offset, buffer);
        for (auto& hasher : hashers) {
            hasher.update({buffer.data(), count});
        }
        offset += count;
    }
    Hashes hashes;
    for (std::size_t index = 0; index < algorithms.size(); ++index) {
        hashes.push_back({algorithms[index], hashers[index].finish().hex()});
    }
    return hashes;
}

bool can_check(const Wanted& wanted, const Hashes& known) {
    return std::ranges::all_of(algorithms_for(wanted), [&](const std::string& algorithm) {
        return std::ranges::find(known, algorithm, &spec::FileHash::algorithm) != known.end();
    });
}

bool passes_check(const Wanted& wanted, const Hashes& actual) {
    return !actual.empty() && has_one_of(actual, claimed_by_source(wanted)) &&
           has_one_of(actual, wanted.allowed_hashes);
}

void check_hashes(const Wanted& wanted, const Hashes& actual) {
    if (!has_one_of(actual, wanted.allowed_hashes)) {
        throw hash_mismatch(wanted.file.url, wanted.allowed_hashes, actual,
                            "indexes may publish different files under one name: use the index that the hashes came "
                            "from, or update them if you trust this file");
    }
    if (const auto claimed = claimed_by_source(wanted); !has_one_of(actual, claimed)) {
        throw hash_mismatch(wanted.file.url, claimed, actual,
                            "the file was damaged or replaced after its hash was published: try --refresh, then tell "
                            "whoever runs the index or mirror");
    }
}

void check_size(const Wanted& wanted, std::uint64_t actual) {
    if (!wanted.allowed_hashes.empty() && wanted.file.size.value_or(actual) != actual) {
        throw base::bad_input(fmt::format("{} has {} bytes, but its lock or index says {}",
                                          base::without_credentials(wanted.file.url), actual, *wanted.file.size),
                              "lock again, or correct the size");
    }
}

} // namespace rwheel::index
