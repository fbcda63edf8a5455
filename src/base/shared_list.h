#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace rwheel::base {

/// A list that never changes, so its copies share the items and cost nothing.
template <typename T>
class SharedList {
public:
    SharedList() = default;
    SharedList(std::vector<T> items)
        : items_(items.empty() ? nullptr : std::make_shared<const std::vector<T>>(std::move(items))) {}

    [[nodiscard]] const std::vector<T>& items() const noexcept {
        static const std::vector<T> none;
        return items_ ? *items_ : none;
    }
    operator const std::vector<T>&() const noexcept { return items(); }

    [[nodiscard]] auto begin() const noexcept { return items().begin(); }
    [[nodiscard]] auto end() const noexcept { return items().end(); }
    [[nodiscard]] std::size_t size() const noexcept { return items().size(); }
    [[nodiscard]] bool empty() const noexcept { return !items_; }
    const T& operator[](std::size_t index) const { return items()[index]; }
    bool operator==(const SharedList& other) const { return items() == other.items(); }

private:
    std::shared_ptr<const std::vector<T>> items_;
};

} // namespace rwheel::base
