#pragma once

#include "base/error.h"

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::catalogue {

/// Reads one table of a TOML document strictly: a value of the wrong type, or a key that nothing asked for, throws an
/// error that names the line.
class TableReader {
public:
    using Visitor = std::function<void(TableReader&)>;

    static void read(std::string_view text, std::string_view origin, const Visitor& visit);

    /// These return nothing if the key is absent.
    std::optional<std::string> text(std::string_view key);
    std::optional<std::vector<std::string>> texts(std::string_view key);
    std::optional<bool> flag(std::string_view key);
    std::optional<long long> number(std::string_view key);

    std::string required_text(std::string_view key);
    std::vector<std::vector<std::string>> text_lists(std::string_view key);
    /// Visits the table at `key`, or each of an array of tables.
    void each(std::string_view key, const Visitor& visit);

    /// The keys that have not been asked for are then no error.
    void skip_rest() { skips_rest_ = true; }

    [[nodiscard]] base::Error error(std::string_view key, std::string_view problem) const;

private:
    struct Table;
    TableReader(const Table& table, std::string_view origin) : table_(table), origin_(origin) {}
    static void visit_table(const Table& table, std::string_view origin, const Visitor& visit);
    template <typename T>
    std::optional<T> scalar(std::string_view key, std::string_view kind);

    const Table& table_;
    std::string_view origin_;
    std::set<std::string_view> asked_;
    bool skips_rest_ = false;
};

} // namespace rwheel::catalogue
