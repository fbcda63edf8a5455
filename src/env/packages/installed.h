#pragma once

#include "env/environment.h"
#include "spec/direct_url.h"
#include "spec/metadata.h"
#include "wheel/record.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::env {

/// What rwheel writes to INSTALLER.
inline constexpr std::string_view installer_name = "rwheel";

/// The files that a `.dist-info` or `.egg-info` lists, from the folder that holds it; none if it has no such list.
std::vector<wheel::RecordEntry> recorded_files(const base::Path& folder);

/// What the name of a `.dist-info` says. Either may be missing, and both are for any other path.
struct RecordName {
    std::optional<spec::PackageName> package;
    std::optional<spec::Version> version;

    static RecordName of(std::string_view path);
};

/// A distribution that any tool has installed.
struct Distribution {
    spec::CoreMetadata metadata;
    /// Its `.dist-info`, or one of the records in legacy.h.
    base::Path folder;
    std::optional<spec::DirectUrl> direct_url;
    /// Set if this is only a placeholder for a name that another distribution satisfies, to that distribution.
    std::optional<spec::PackageName> satisfied_by;
    /// It lies outside the environment, as the system's packages do for a venv that sees them.
    bool inherited = false;
    /// It is inherited, and Python would find it before any copy in the environment.
    bool comes_first = false;

    [[nodiscard]] const spec::PackageName& name() const noexcept { return metadata.name; }
    [[nodiscard]] const spec::Version& version() const noexcept { return metadata.version; }
    /// The folder that it is imported from, and that the paths of `files` start from.
    [[nodiscard]] base::Path site() const { return folder.parent_path(); }
    /// The same, but the working copy of an `.egg-link`.
    [[nodiscard]] base::Path location() const;
    [[nodiscard]] std::vector<wheel::RecordEntry> files() const { return recorded_files(folder); }
    [[nodiscard]] std::string installer() const;
    /// Whether it is known which files are its own.
    [[nodiscard]] bool is_removable() const;
    [[nodiscard]] bool is_editable() const { return direct_url && direct_url->editable; }
    /// Whether it came from a local wheel or sdist that is not here, such as one on a packager's machine.
    [[nodiscard]] bool has_lost_archive() const;
    /// Whether its wheel was for another Python or platform than `target`.
    [[nodiscard]] bool is_for_another(const spec::Target& target) const;
    /// Whether it has a REQUESTED file.
    [[nodiscard]] bool is_requested() const;
    /// "torch==2.13.0+cpu".
    [[nodiscard]] std::string to_string() const;

    /// The METADATA field that makes a distribution a placeholder.
    static constexpr std::string_view placeholder_field = "Satisfied-By";
};

/// What an install that was cut short, or a careless one, left in a site folder.
struct Debris {
    enum class Kind {
        Incomplete, ///< A `.dist-info` without METADATA or RECORD.
        Duplicate,  ///< One of several `.dist-info` folders of one name, so it is unknown whose files are there.
        Stash,      ///< What pip had moved aside, such as `~orch`, or a `.tmp` folder of uv's.
    };
    Kind kind;
    base::Path path;
    std::optional<spec::PackageName> name;
    std::optional<spec::Version> version;
};

/// What an environment's interpreter can import.
struct Installed {
    /// Sorted by name, one for each. A name with incomplete or duplicate records is debris, and is not here.
    std::vector<Distribution> distributions;
    /// The environment's own copies that Python does not find, as another of that name comes first.
    std::vector<Distribution> hidden;
    std::vector<Debris> debris;

    /// Parsing is half the work, and a listing needs no field but the name and the version.
    enum class Requirements { Read, Skipped };

    static Installed scan(const Environment& environment, Requirements requirements = Requirements::Read);
    /// Changes whenever `scan` would find something else, and reads no file.
    static std::string fingerprint(const Environment& environment);

    [[nodiscard]] const Distribution* find(const spec::PackageName& name) const;
};

/// A requirement of an installed distribution that the environment does not meet.
struct UnmetRequirement {
    const Distribution* dependent;
    spec::Requirement requirement;
    /// Null if it is not installed at all.
    const Distribution* found;

    /// "torchvision 0.29.1 requires torch==2.14.1, but 2.13.0 is installed".
    [[nodiscard]] std::string to_string() const;
};

std::vector<UnmetRequirement> unmet_requirements(const Installed& installed, const spec::Target& target);

} // namespace rwheel::env
