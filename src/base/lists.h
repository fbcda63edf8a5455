#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

/// Short vectors used as sets that keep their order.
namespace rwheel::base {

template <typename Range, typename Item>
bool has(const Range& items, const Item& item) {
    return std::find(items.begin(), items.end(), item) != items.end();
}

/// False if it was there already.
template <typename T>
bool add_once(std::vector<T>& items, std::type_identity_t<T> item) {
    if (has(items, item)) {
        return false;
    }
    items.push_back(std::move(item));
    return true;
}

/// False if all were there already.
template <typename T, typename Range>
bool add_each_once(std::vector<T>& items, const Range& more) {
    const std::size_t before = items.size();
    for (const T& item : more) {
        add_once(items, item);
    }
    return items.size() != before;
}

} // namespace rwheel::base
