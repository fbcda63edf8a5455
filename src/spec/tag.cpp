#include "spec/tag.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/characters.h"
#include "spec/limits.h"

#include <algorithm>
#include <mutex>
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
    constexpr std::size_t longest_file_name = 255;
    const auto invalid = [&] { return base::bad_input(fmt::format("`{}` is not a valid wheel tag", text)); };
    const std::string lowered = base::to_lower(text);
    const auto fields = base::split(lowered, '-');
    if (fields.size() != 3 || text.size() > longest_file_name) {
        return invalid();
    }
    std::vector<Tag> tags;
    for (const std::string_view python : base::split(fields[0], '.')) {
        for (const std::string_view abi : base::split(fields[1], '.')) {
            for (const std::string_view platform : base::split(fields[2], '.')) {
                if (!is_tag_part(python) || !is_tag_part(abi) || !is_tag_part(platform) || is_digit(python.front()) ||
                    tags.size() == max_tags) {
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
    std::function<std::vector<Tag>()> rank_tags;
    std::once_flag filled;
    std::vector<Tag> ranked;
    std::unordered_map<Tag, std::size_t, TagHash> ranks;
};

TagSet::TagSet(std::function<std::vector<Tag>()> rank_tags) : table_(std::make_shared<Table>()) {
    table_->rank_tags = std::move(rank_tags);
}

const TagSet::Table& TagSet::table() const {
    std::call_once(table_->filled, [&] {
        table_->ranked = table_->rank_tags();
        table_->ranks.reserve(table_->ranked.size());
        for (std::size_t i = 0; i < table_->ranked.size(); ++i) {
            table_->ranks.emplace(table_->ranked[i], i);
        }
    });
    return *table_;
}

std::optional<std::size_t> TagSet::rank(const std::vector<Tag>& tags) const {
    const auto& ranks = table().ranks;
    std::optional<std::size_t> best;
    for (const Tag& tag : tags) {
        if (const auto found = ranks.find(tag); found != ranks.end()) {
            best = std::min(found->second, best.value_or(found->second));
        }
    }
    return best;
}

const std::vector<Tag>& TagSet::ranked() const {
    return table().ranked;
}

} // namespace rwheel::spec
