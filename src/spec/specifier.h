#pragma once

#include "base/shared_list.h"
#include "spec/version.h"
#include "spec/version_set.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

enum class Operator { Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, Compatible, Identical };

/// One clause, such as `>=1.0` or `==2.*`.
class Specifier {
public:
    static base::Result<Specifier> parse(std::string_view text);

    [[nodiscard]] Operator op() const noexcept { return op_; }
    /// Without any `.*`. Only `===` may have none.
    [[nodiscard]] const std::optional<Version>& version() const noexcept { return version_; }
    [[nodiscard]] bool is_wildcard() const noexcept;

    /// Pure matching: whether a pre-release is welcome is the caller's choice.
    [[nodiscard]] bool contains(const Version& version) const;
    /// For `===` this is wider than `contains`, since a set cannot tell `1.0` from `1.0.0`.
    [[nodiscard]] VersionSet to_set() const;
    [[nodiscard]] std::string to_string() const;
    bool operator==(const Specifier&) const = default;

private:
    Specifier(Operator op, std::string operand, std::optional<Version> version)
        : op_(op), operand_(std::move(operand)), version_(std::move(version)) {}

    Operator op_;
    /// What follows the operator, as written.
    std::string operand_;
    std::optional<Version> version_;
};

/// Clauses that must all hold, in the order written. With none, every version matches.
class SpecifierSet {
public:
    SpecifierSet() = default;
    explicit SpecifierSet(std::vector<Specifier> clauses) : clauses_(std::move(clauses)) {}
    static base::Result<SpecifierSet> parse(std::string_view text);
    /// Also reads the slips that old releases carry, such as `>=3.6.*`, `>= '2.7'` and `>=2.7 !=3.0.*`.
    static base::Result<SpecifierSet> parse_leniently(std::string_view text);
    /// `==version`.
    static SpecifierSet pin(const Version& version);

    [[nodiscard]] const std::vector<Specifier>& clauses() const noexcept { return clauses_; }
    [[nodiscard]] bool empty() const noexcept { return clauses_.empty(); }
    /// The version of a `===` clause, or of a `==` clause without a wildcard.
    [[nodiscard]] std::optional<Version> pinned_version() const;

    [[nodiscard]] bool contains(const Version& version) const;
    [[nodiscard]] VersionSet to_set() const;
    [[nodiscard]] std::string to_string() const;
    bool operator==(const SpecifierSet&) const = default;

private:
    base::SharedList<Specifier> clauses_;
};

/// Which parts of a `Requires-Python` count. Upper bounds are nearly always guesses, but pip obeys them.
enum class PythonBounds { Lower, Both, None };

/// Whether `python` meets a `Requires-Python`. A pre-release of Python counts as its final release.
bool supports_python(const SpecifierSet& requires_python, const Version& python,
                     PythonBounds bounds = PythonBounds::Lower);

} // namespace rwheel::spec
