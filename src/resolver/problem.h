#pragma once

#include "index/location.h"
#include "resolver/adaptation.h"
#include "resolver/demand.h"
#include "resolver/index_pin.h"
#include "spec/format_control.h"
#include "spec/metadata.h"
#include "spec/scoped_overrides.h"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace rwheel::resolver {

enum class IndexStrategy {
    /// Only the first index that has the name, so that a public package cannot pose as a private one.
    FirstIndex,
    /// All versions of one index before any of the next.
    UnsafeFirstMatch,
    /// The best version of all indexes, as pip does.
    UnsafeBestMatch,
};

/// A vendor's index beside the user's. Its builds with the label come before all other versions, and the rest of what
/// it has after them.
struct Supplement {
    index::Location location;
    /// Empty if none is to be preferred.
    std::string label;
    /// Why a package comes from here, if nobody has named it. The user is then told when it does not answer.
    std::string reason;
    /// It is not the vendor's own, and so may hold private packages beside its copies.
    bool may_be_private = false;
};

struct Indexes {
    /// In order of priority: extra indexes come before the default one. The files of flat ones are always added.
    std::vector<index::Location> locations;
    IndexStrategy strategy = IndexStrategy::FirstIndex;
    /// Why a package comes from here, if not because the user said so.
    std::string reason;
    /// Whether to go on, with a warning, when one of them cannot be reached.
    bool optional = false;
    /// Simple indexes that, like flat ones, add their files to those of the others and hide nothing.
    std::vector<index::Location> wheelhouses;
    std::vector<Supplement> supplements;
};

/// Versions that are not to be fetched. An installed one may stay.
struct Exclusion {
    spec::PackageName name;
    spec::SpecifierSet versions;
    /// Follows a name and version: "fails to import with this torch".
    std::string reason;
    /// What has shown that, if a release has failed.
    std::optional<base::Error> error;
    /// If set, only this file of theirs is left out.
    std::string url;
};

/// What some releases need beyond their metadata.
struct Bound {
    spec::PackageName of;
    spec::SpecifierSet versions;
    spec::Requirement requirement;
    /// Whether it also brings that package in, and does not only limit it.
    bool adds = false;
    /// Follows a name and version: "needs url_quote, which werkzeug dropped in 3".
    std::string reason;

    [[nodiscard]] bool holds_for(const spec::CoreMetadata& release) const {
        return release.name == of && versions.contains(release.version);
    }
};

struct InstalledPackage {
    spec::CoreMetadata metadata;
    std::optional<spec::DirectUrl> source;
    /// Where nothing asks for it, its requirements go unmet sooner than that it changes.
    bool stays = false;
    /// Those that it was installed with. Their requirements are guarded like its own.
    std::vector<spec::PackageName> extras;
    /// Whether anybody is known to have asked for it.
    bool is_requested = true;
};

struct NameSet {
    bool all = false;
    std::set<spec::PackageName> names;

    [[nodiscard]] bool contains(const spec::PackageName& name) const { return all || names.contains(name); }
};

/// Which end of the allowed versions is tried first.
enum class Preference { Highest, LowestDirect, Lowest };

/// What is wanted of a resolution.
struct Goal {
    Demands requirements;
    /// Each binds its package only if something needs that package.
    Demands constraints;
    /// These replace every requirement on their packages.
    Demands overrides;
    spec::ScopedOverrides scoped_overrides;
    std::vector<Exclusion> exclusions;
    /// These take the newest version that fits, and are kept only if that is the installed one.
    NameSet upgrade;
    /// `--upgrade`: adds to `upgrade` what the user's requirements name, URLs and paths too.
    bool upgrade_requested = false;
    /// Those that the command line itself names for an upgrade, which no request that was typed earlier holds back.
    std::set<spec::PackageName> typed_upgrades;
    /// These are chosen as if they were not installed.
    NameSet reinstall;
    bool no_dependencies = false;
    /// Versions to try first, such as those of an earlier lock.
    std::map<spec::PackageName, spec::Version> preferences;
    /// Whether they are from another Python, so that one with wheels only for others gives way to a later wheel.
    bool preferences_are_moved = false;
    std::optional<Adaptation> adaptation;
    /// May be empty. It is asked only about the packages that are looked up, each with the added home that a dependent
    /// came from, if any.
    std::function<std::optional<IndexPin>(const spec::PackageName&, const std::optional<index::Location>&)> index_pin;
};

/// What flags say of how versions are chosen. They reach the resolver unchanged, so a new one is added here and where
/// it is used.
struct Options {
    /// Takes a lock's word for what its files are, and reads none. The resolution can then be shown, but not installed.
    bool only_plans_locks = false;
    /// Leave out files uploaded after this time, in seconds since 1970. Files without a date stay.
    std::optional<std::int64_t> exclude_newer;
    /// The same for single packages; nothing lifts it for that one.
    std::map<spec::PackageName, std::optional<std::int64_t>> exclude_newer_for;
    Preference preference = Preference::Highest;
    spec::PythonBounds python_bounds = spec::PythonBounds::Lower;
    /// As in pip's legacy resolver, what packages ask gives way to the user's own limits.
    bool is_lenient = false;
};

/// Everything that a resolution depends on, besides the target and what the indexes hold.
struct Problem : Goal, Options {
    std::vector<Bound> bounds;
    /// Each is kept, if it is met now and any solution allows.
    Demands earlier_requests;

    /// One that fits is kept without any request to an index.
    std::vector<InstalledPackage> installed;
    /// Whether the requirements of installed packages bind even if nothing here asks for those packages.
    bool protect_installed = true;

    Indexes indexes;
    spec::FormatControl formats;
    bool prefer_binary = false;
    /// Where they are allowed they rank with final releases; where needed, after all of those.
    spec::PerPackage<spec::Prereleases> prereleases;
    /// Fail unless everything to be installed has a hash to be checked against.
    bool require_hashes = false;
};

} // namespace rwheel::resolver
