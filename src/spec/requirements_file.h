#pragma once

#include "base/text/secrets.h"
#include "spec/format_control.h"
#include "spec/user_requirement.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::spec {

/// How a requirements file reaches the world outside it.
struct RequirementsReader {
    /// The bytes at a path or an http(s) URL; throws if there are none.
    std::function<std::string(const std::string& location)> read;
    /// The value for `${NAME}`. Without one the text stays as it is, as in pip.
    base::VariableLookup variable;
    /// Whether a path exists. A relative path is looked for from the current folder, as pip does, and then beside the
    /// file that names it; `--find-links` looks in the other order.
    std::function<bool(const base::Path& path)> exists;
    /// Takes the place of the current folder, unless it is empty.
    base::Path folder;
};

struct Places {
    std::vector<std::string> indexes;
    std::vector<std::string> links;
};

/// The options that a requirements file may have.
struct FileOptions {
    std::optional<std::string> index_url;
    std::vector<std::string> extra_index_urls;
    /// URLs, or absolute paths.
    std::vector<std::string> find_links;
    std::vector<std::string> trusted_hosts;
    /// The line that names each index and page of links.
    std::vector<std::pair<std::string, Origin>> index_origins;
    /// By the URL of a source, or of the index that lists it: the places that its own file names, which its build asks
    /// first. For a request that is made of several owners' files.
    std::map<std::string, Places> build_places;
    FormatControl formats;
    PerPackage<Prereleases> prereleases;
    bool no_index = false;
    bool prefer_binary = false;
    bool require_hashes = false;

    /// Adds `later` as if it had been included at the end.
    void append(FileOptions later);
};

/// All that a requirements file says, together with the files that it includes.
struct RequirementsFile : FileOptions {
    std::vector<UserRequirement> requirements;
    /// From `-c`.
    std::vector<UserRequirement> constraints;
    /// About what was written but has no effect.
    std::vector<std::string> warnings;

    /// Reads a file as pip does, in any encoding that `base::decode_text` knows. Errors name file, line and column.
    static base::Result<RequirementsFile> read(const std::string& location, const RequirementsReader& reader);
};

} // namespace rwheel::spec
