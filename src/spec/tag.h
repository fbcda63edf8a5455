#pragma once

#include "base/result.h"

#include <compare>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// One compatibility tag of a wheel, in lower case (PEP 425).
struct Tag {
    std::string python;
    std::string abi;
    std::string platform;

    /// Expands the dotted form: `py2.py3-none-any` gives two tags.
    static base::Result<std::vector<Tag>> parse(std::string_view text);
    [[nodiscard]] std::string to_string() const;
    auto operator<=>(const Tag&) const = default;
};

/// The tags that an interpreter accepts, best first. Cheap to copy.
class TagSet {
public:
    /// `rank_tags` is called on first use, which many commands never reach.
    explicit TagSet(std::function<std::vector<Tag>()> rank_tags);

    /// The place of the best of `tags`, zero being the best of all; nothing if none is accepted.
    [[nodiscard]] std::optional<std::size_t> rank(const std::vector<Tag>& tags) const;
    [[nodiscard]] const std::vector<Tag>& ranked() const;

private:
    struct Table;
    [[nodiscard]] const Table& table() const;

    std::shared_ptr<Table> table_;
};

} // namespace rwheel::spec
