#pragma once

#include "spec/specifier.h"
#include "spec/target.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::env {

/// A kind of Python, in any of uv's spellings: `3.12`, `312`, `>=3.11,<3.13`, `3.13t`, `python3.12`, `pypy@3.10` or
/// `cpython-3.12.4-linux-x86_64-gnu`. What it does not name is the ordinary CPython of this system.
struct PythonRequest {
    /// As `sys.implementation.name` has it; empty if none is named.
    std::string implementation;
    /// The numbers that a version must start with.
    std::vector<std::uint64_t> release;
    spec::SpecifierSet range;
    bool free_threaded = false;
    bool debug = false;
    std::optional<spec::Os> system;
    /// As `spec::Platform` has it; empty if none is named.
    std::string arch;

    static std::optional<PythonRequest> parse(std::string_view text);

    /// Whether it says no more than "some Python 3".
    [[nodiscard]] bool is_open() const;
    /// Whether it can be met by the builds that rwheel downloads.
    [[nodiscard]] bool is_ordinary() const;
    /// Whether an environment that exists will do: it may be of any kind that is not ruled out by name.
    [[nodiscard]] bool allows(const spec::Target& python) const;
    /// Whether a search may take it.
    [[nodiscard]] bool selects(const spec::Target& python) const;
    [[nodiscard]] bool has_version(const spec::Version& python) const;
    /// The names that its program may have, likeliest first.
    [[nodiscard]] std::vector<std::string> program_names() const;
};

} // namespace rwheel::env
