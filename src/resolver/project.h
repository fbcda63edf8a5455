#pragma once

#include "resolver/artifact.h"
#include "resolver/file_choice.h"
#include "resolver/policy.h"

#include <map>
#include <optional>
#include <vector>

namespace rwheel::resolver {

/// The arguments of `resolve`.
struct ResolveContext {
    const Problem& problem;
    const spec::Target& target;
    index::Client& client;
    SourceReader& sources;
    const Policy& policy;
    /// For each name, the home that an `IndexPin` has added for a package that needs it.
    mutable std::map<spec::PackageName, index::Location> dependents_homes;
    /// Empty unless the goal is adapted.
    mutable std::map<spec::PackageName, StartingPoint> starts;
};

/// A version whose metadata has been read.
struct Release {
    spec::CoreMetadata metadata;
    /// Nothing for the installed copy.
    std::optional<Artifact> artifact;
    /// As the policy has amended them, for all extras and platforms.
    std::vector<Dependency> dependencies;

    /// Applies the bounds and the policy; an obstacle if that objects.
    static std::variant<Release, Obstacle> from(spec::CoreMetadata metadata, std::optional<Artifact> artifact,
                                                const Problem& problem, const Policy& policy);
};

/// What the problem says of one name, besides limits on its version.
struct ProjectRules {
    const InstalledPackage* installed = nullptr;
    /// If set, the only place that it may come from.
    std::optional<spec::DirectUrl> source;
    /// See `spec::UserRequirement`.
    bool is_locked = false;
    std::optional<std::string> locked_index;
    std::optional<spec::Version> locked_version;
    FileRules files;
    std::vector<std::string> config_settings;
    bool upgrade = false;
    bool oldest_first = false;
    /// Constraints that contradict each other, which matters only if the package is needed.
    std::optional<base::Error> contradiction;
    /// Whether an index that cannot be reached only means that there are no other versions.
    bool best_effort = false;
};

/// The candidates for one name, from wherever they come, in the order in which to try them.
class Project {
public:
    Project(spec::PackageName name, ProjectRules rules, const ResolveContext& context);

    [[nodiscard]] const spec::PackageName& name() const noexcept { return name_; }
    [[nodiscard]] const ProjectRules& rules() const noexcept { return rules_; }
    /// Whether what the project itself needs is to be found, or what one of its extras does.
    [[nodiscard]] bool follows_dependencies(bool of_extra) const {
        return !context_.problem.no_dependencies && (of_extra || !rules_.is_locked);
    }
    /// Only until the first `choose`.
    void bind_to(spec::DirectUrl source) { rules_.source = std::move(source); }
    [[nodiscard]] bool was_chosen_from() const noexcept { return chosen_from_; }

    /// Whether `choose` would return without waiting for an index. Starts the requests that it needs.
    bool ready_to_choose(const spec::VersionSet& allowed);
    /// The best version without a known obstacle. `ready_to_choose` must have been true.
    std::optional<spec::Version> choose(const spec::VersionSet& allowed);
    /// The wheels that `choose` would lead to if each in turn failed, as far as that is known without waiting.
    /// Has no effect on any later answer.
    std::vector<const index::File*> likely_wheels(const spec::VersionSet& allowed, std::size_t count);
    /// The wheel whose metadata `examine` would wait for, if any.
    const index::File* wheel_of(const spec::Version& version);

    /// Reads the metadata of a version that `choose` gave. Null if that shows an obstacle.
    const Release* examine(const spec::Version& version);
    /// Null unless `examine` has accepted the version.
    [[nodiscard]] const Release* examined(const spec::Version& version) const;
    [[nodiscard]] const auto& all_examined() const noexcept { return examined_; }
    /// `version` with the gaps to its neighbours, so that facts about neighbours merge into one interval.
    [[nodiscard]] spec::VersionSet span(const spec::Version& version) const;

    /// The place that it is listed at, if only its `IndexPin` led there.
    [[nodiscard]] const std::optional<index::Location>& added_home() const noexcept { return added_home_; }
    /// Null if the solver has not needed an index.
    [[nodiscard]] const Lookup* lookup() const { return index_used_ ? &*lookup_ : nullptr; }
    /// Those that the solver could choose from, newest first.
    [[nodiscard]] std::vector<spec::Version> versions() const;
    /// As far as is known without reading more metadata.
    std::optional<Obstacle> obstacle(const spec::Version& version);
    /// The version that an adapted goal starts from, if it has one.
    [[nodiscard]] const std::optional<spec::Version>& anchor() const noexcept { return anchor_; }
    /// Whether the index has been asked, and has no release within `limit`.
    [[nodiscard]] bool has_none_within(const spec::SpecifierSet& limit) const;
    /// Why the installed copy cannot stay, if it would otherwise have been a candidate.
    [[nodiscard]] const std::optional<Obstacle>& installed_obstacle() const noexcept { return installed_obstacle_; }

private:
    struct Listed {
        spec::Version version;
        /// Null for the installed copy, and for what is named by URL.
        const ListedRelease* listed = nullptr;
        std::optional<std::variant<const index::File*, Obstacle>> file;
        bool has_unusable_metadata = false;
    };

    void consider_installed();
    [[nodiscard]] bool installed_suffices(const spec::VersionSet& allowed) const;
    [[nodiscard]] bool installed_is_source() const;
    [[nodiscard]] bool takes_locks_word() const;
    [[nodiscard]] bool is_installed_commit(const spec::DirectUrl& fetched) const;
    [[nodiscard]] std::optional<Obstacle> exclusion(const spec::Version& version) const;
    /// In every version.
    [[nodiscard]] bool is_excluded() const;
    const spec::Version& read_source();
    void list_candidates();
    void rank_candidates();
    [[nodiscard]] std::optional<spec::Version> find_anchor() const;
    /// Whether it has only a source, which would have to be compiled, and a later release has a wheel.
    bool is_stale(const Listed& candidate);
    Listed* find(const spec::Version& version);
    const std::variant<const index::File*, Obstacle>& file_of(Listed& candidate);
    const index::File* wheel_of(Listed& candidate);
    /// Whether that release has wheels but none for the target, and a later one has.
    bool lost_its_wheel(const spec::Version& version);
    /// The best that are allowed and have no known obstacle, best first.
    std::vector<Listed*> open_candidates(const spec::VersionSet& allowed, std::size_t count);
    const spec::Version& examine_installed();
    [[nodiscard]] Artifact completed(Artifact artifact) const;
    [[nodiscard]] std::variant<Release, Obstacle> accept(spec::CoreMetadata metadata, Artifact artifact) const;
    [[nodiscard]] std::variant<Release, Obstacle> read(const index::File& file, const spec::Version& version);

    spec::PackageName name_;
    ProjectRules rules_;
    const ResolveContext& context_;

    /// Its dependencies move to `examined_`.
    std::optional<Release> installed_;
    std::optional<Obstacle> installed_obstacle_;
    std::optional<Lookup> lookup_;
    std::optional<index::Location> added_home_;
    /// Newest first.
    std::vector<Listed> candidates_;
    /// The same in groups, in the order to try, each of them newest first.
    std::vector<std::vector<Listed*>> ranking_;
    std::map<spec::Version, std::variant<Release, Obstacle>> examined_;
    std::optional<spec::Version> anchor_;
    /// What that was found for.
    std::pair<spec::SpecifierSet, std::optional<std::int64_t>> anchored_to_;
    int failed_builds_ = 0;
    bool chosen_from_ = false;
    bool index_used_ = false;
};

} // namespace rwheel::resolver
