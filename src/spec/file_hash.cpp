#include "spec/file_hash.h"

#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"

#include <algorithm>
#include <array>

namespace rwheel::spec {

base::Result<FileHash> FileHash::parse(std::string_view text) {
    struct Algorithm {
        std::string_view name;
        std::size_t digits;
    };
    static constexpr std::array<Algorithm, 6> algorithms{
        {{"sha256", 64}, {"sha384", 96}, {"sha512", 128}, {"sha224", 56}, {"sha1", 40}, {"md5", 32}}};

    const std::size_t separator = text.find_first_of(":=");
    FileHash hash{base::to_lower(text.substr(0, separator)), base::to_lower(text.substr(separator + 1))};
    const auto* algorithm = std::ranges::find(algorithms, hash.algorithm, &Algorithm::name);
    if (algorithm == algorithms.end()) {
        return base::bad_input(fmt::format("`{}` does not start with a known algorithm, such as `sha256:`", text));
    }
    if (hash.hex.size() != algorithm->digits || hash.hex.find_first_not_of("0123456789abcdef") != std::string::npos) {
        return base::bad_input(fmt::format("`{}` does not have the {} hexadecimal digits of a {} hash", text,
                                           algorithm->digits, algorithm->name));
    }
    return hash;
}

std::string FileHash::to_string() const {
    return algorithm + ":" + hex;
}

void sort_strongest_first(std::vector<FileHash>& hashes) {
    const auto strength = [](const FileHash& hash) { return hash.algorithm == "sha256" ? SIZE_MAX : hash.hex.size(); };
    std::ranges::sort(hashes, std::greater(), strength);
    hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
}

std::vector<FileHash> hashes_in(const base::Json& table) {
    std::vector<FileHash> hashes;
    for (const auto& [algorithm, hex] : table.members()) {
        if (auto hash = FileHash::parse(algorithm + ":" + hex.text())) {
            hashes.push_back(*std::move(hash));
        }
    }
    sort_strongest_first(hashes);
    return hashes;
}

std::optional<FileHash> find_sha256(const std::vector<FileHash>& hashes) {
    const auto found = std::ranges::find(hashes, "sha256", &FileHash::algorithm);
    return found == hashes.end() ? std::nullopt : std::optional(*found);
}

} // namespace rwheel::spec
