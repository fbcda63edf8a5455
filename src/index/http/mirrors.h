#pragma once

#include "index/options.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::index {

/// A URL as users, locks and reports know it, and the one that is requested for it.
struct Address {
    std::string url;
    std::string requested;
};

class Mirrors {
public:
    explicit Mirrors(std::vector<Mirror> mirrors);

    /// Neither URL of the result has credentials.
    [[nodiscard]] Address address_of(std::string_view url) const;
    /// The original URL of a link or redirect found at `from`. A mirror may have copied the link or rewritten it.
    [[nodiscard]] std::optional<std::string> follow(const Address& from, std::string_view reference) const;

private:
    /// Replaces the longest prefix that is some mirror's `old_side`; nothing if there is none.
    [[nodiscard]] std::optional<std::string> translate(std::string_view url, std::string Mirror::* old_side,
                                                       std::string Mirror::* new_side) const;

    std::vector<Mirror> mirrors_;
};

} // namespace rwheel::index
