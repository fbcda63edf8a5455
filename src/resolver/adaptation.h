#pragma once

#include "spec/name.h"
#include "spec/specifier.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace rwheel::resolver {

/// How a repository that was written at another time, for another machine, is fitted to this one.
///
/// Each package starts from its pin or else from the date, and goes forward before it goes back. A release that would
/// have to be compiled gives way to a later one that has a wheel, and so does one whose build fails.
struct Adaptation {
    /// In seconds since 1970; nothing for the newest of everything.
    std::optional<std::int64_t> date;
    std::set<spec::PackageName> always_current;
    /// The limits, as `text_of` gives them, that have given way to what is installed.
    std::set<std::string> given_up;
    /// What a project in a folder asks of a package gives way like the repository's own lines, unless this holds.
    std::function<bool(const spec::PackageName&)> is_firm;

    static std::string text_of(const spec::PackageName& name, const spec::SpecifierSet& limit) {
        return name.to_string() + limit.to_string();
    }
};

/// About when the wheels for that Python had appeared. There is a new one each October (PEP 602).
std::int64_t date_of_wheels_for(const spec::Version& python);

/// Where the search for one package starts, as far as the solver knows yet.
struct StartingPoint {
    /// What the repository asks for, even if it cannot be had.
    spec::SpecifierSet limit;
    /// By dependent, the time that it is of. A package that has moved to a later time needs the company of that time.
    std::map<spec::PackageName, std::int64_t> dates;

    /// The earliest, since old code breaks on new releases more often than new code on those that it allows.
    [[nodiscard]] std::optional<std::int64_t> date() const;
};

} // namespace rwheel::resolver
