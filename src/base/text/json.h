#pragma once

#include "base/fs/path.h"
#include "base/result.h"

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace rwheel::base {

/// A JSON value, for reports and small state files. Objects keep their order.
///
/// Readers are lenient so that older and newer files open: a missing member is null, and a value of another type
/// reads as empty, zero or false.
class Json {
public:
    using Array = std::vector<Json>;
    using Object = std::vector<std::pair<std::string, Json>>;

    Json() = default;
    Json(bool value) : value_(value) {}
    Json(double value) : value_(value) {}
    Json(std::integral auto value) : value_(static_cast<std::int64_t>(value)) {}
    Json(const char* value) : Json(std::string(value)) {}
    Json(std::string_view value) : Json(std::string(value)) {}
    Json(std::string value);
    Json(Array value);
    Json(Object value);
    template <typename T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

    Json(const Json& other);
    Json(Json&& other) noexcept;
    Json& operator=(const Json& other);
    Json& operator=(Json&& other) noexcept;
    ~Json();

    /// An array of `convert(item)` for each item.
    template <typename Range, typename Convert>
    static Json array_of(const Range& items, Convert convert) {
        Array array;
        for (const auto& item : items) {
            array.emplace_back(convert(item));
        }
        return array;
    }
    template <typename Range>
    static Json array_of(const Range& items) {
        return Array(items.begin(), items.end());
    }

    /// Null for an empty text.
    static Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

    static Result<Json> parse(std::string_view text);
    /// On one line.
    [[nodiscard]] std::string dump() const;
    [[nodiscard]] std::string dump_indented() const;

    [[nodiscard]] bool is_null() const noexcept { return value_.index() == 0; }
    [[nodiscard]] bool boolean() const;
    [[nodiscard]] std::int64_t integer() const;
    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] std::vector<std::string> texts() const;
    [[nodiscard]] const Array& items() const;
    [[nodiscard]] const Object& members() const;
    const Json& operator[](std::string_view key) const;

    /// The same value, with each text in it passed through `convert`.
    [[nodiscard]] Json with_texts(const std::function<std::string(std::string_view)>& convert) const;

    /// Adds or replaces a member; a value that is no object becomes one.
    void set(std::string_view key, Json value);

private:
    void write(std::string& out, std::optional<std::size_t> indent) const;

    std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
};

/// For a file that can be done without: null if it is absent or damaged.
Json read_json_or_null(const Path& file);

} // namespace rwheel::base
