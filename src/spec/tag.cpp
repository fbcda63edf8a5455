#include "spec/tag.h"

#include "base/format.h"
#include "base/text.h"
#include "spec/characters.h"

#include <algorithm>
#include <unordered_map>

namespace rwheel::spec {
namespace {

struct TagHash {
    std::size_t operator()(const Tag& tag) const noexcept {
        const std::hash<std::string> hash;
        return (hash(tag.python) * 31 + hash(tag.abi)) * 31 + hash(tag.platform);
    }
};

bool is_tag_part(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '_'; });
}

} // namespace

base::Result<std::vector<Tag>> Tag::parse(std::string_view text) {
    // A file name has at most 255 bytes, which also bounds the cross product.
    constexpr std::size_t longest = 255;
    const auto invalid = [&] { return base::bad_input(fmt::format("`{}` is not a valid wheel tag", text)); };
    const std::string lowered = base::to_lower(text);
    const auto fields = base::split(lowered, '-');
    if (fields.size() != 3 || text.size() > longest) {
        return invalid();
    }
    std::vector<Tag> tags;
    for (const std::string_view python : base::split(fields[0], '.')) {
        for (const std::string_view abi : base::split(fields[1], '.')) {
            for (const std::string_view platform : base::split(fields[2], '.')) {
                if (!is_tag_part(python) || !is_tag_part(abi) || !is_tag_part(platform) || is_digit(python.front())) {
                    return invalid();
                }
                tags.push_back({std::string(python), std::string(abi), std::string(platform)});
            }
        }
    }
    return tags;
}

std::string Tag::to_string() const {
    return fmt::format("{}-{}-{}", python, abi, platform);
}

struct TagSet::Table {
    std::vector<Tag> ranked;
    std::unordered_map<Tag, std::size_t, TagHash> ranks;
};

TagSet::TagSet(std::vector<Tag> ranked) {
    auto table = std::make_shared<Table>(Table{.ranked = std::move(ranked)});
    table->ranks.reserve(table->ranked.size());
    for (std::size_t i = 0; i < table->ranked.size(); ++i) {
        table->ranks.emplace(table->ranked[i], i);
    }
    table_ = std::move(table);
}

std::optional<std::size_t> TagSet::rank(const std::vector<Tag>& tags) const {
    std::optional<std::size_t> best;
    for (const Tag& tag : tags) {
        if (const auto found = table_->ranks.find(tag); found != table_->ranks.end()) {
            best = std::min(found->second, best.value_or(found->second));
        }
    }
    return best;
}

const std::vector<Tag>& TagSet::ranked() const noexcept {
    return table_->ranked;
}

} // namespace rwheel::spec
