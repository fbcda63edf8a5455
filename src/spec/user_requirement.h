#pragma once

#include "spec/direct_url.h"
#include "spec/file_hash.h"
#include "spec/requirement.h"

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rwheel::spec {

/// Where something was written. `file` is empty for the command line.
struct Origin {
    std::string file;
    std::size_t line = 0;

    /// "requirements.txt:3" or "the command line".
    [[nodiscard]] std::string to_string() const;
};

/// A requirement as users may write it: PEP 508, or a bare URL or path with extras and a marker.
struct UserRequirement {
    /// Missing only for a URL or path that is no wheel and has no `#egg=`: its metadata will tell.
    std::optional<PackageName> name;
    std::vector<PackageName> extras;
    SpecifierSet specifier;
    std::optional<DirectUrl> source;
    Marker marker;
    /// From `--hash`: the file must have one of them.
    std::vector<FileHash> hashes;
    /// From `--config-settings` on the same line, as `KEY=VALUE`.
    std::vector<std::string> config_settings;
    Origin origin;
    /// A lock lists all that its packages need, so their dependencies are not looked for.
    bool is_locked = false;
    /// Set where a lock file's `source` is merely where an index keeps the file, to that index, which may be unknown.
    std::optional<std::string> locked_index;

    /// An argument of the command line, or a line without its options. A relative path starts from `base`.
    static base::Result<UserRequirement> parse(std::string_view text, const base::Path& base = {});
    /// What follows `-e`.
    static base::Result<UserRequirement> parse_editable(std::string_view text, const base::Path& base = {});
    static base::Result<UserRequirement> from(const Requirement& requirement, const base::Path& base = {});

    /// Without hashes or credentials. `parse` reads it back, unless it starts with `-e `.
    [[nodiscard]] std::string to_string() const;
};

} // namespace rwheel::spec
