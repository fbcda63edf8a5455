#pragma once

#include "base/result.h"

#include <compare>
#include <cstddef>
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
    explicit TagSet(std::vector<Tag> ranked = {});

    /// The place of the best of `tags`, zero being the best of all; nothing if none is accepted.
    [[nodiscard]] std::optional<std::size_t> rank(const std::vector<Tag>& tags) const;
    [[nodiscard]] const std::vector<Tag>& ranked() const noexcept;

private:
    struct Table;
    std::shared_ptr<const Table> table_;
};

} // namespace rwheel::spec
