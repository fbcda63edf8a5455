#include "resolver/project.h"

#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/url_text.h"
#include "spec/filename.h"

#include <algorithm>
#include <tuple>

namespace rwheel::resolver {

using spec::Version;
using spec::VersionSet;

std::variant<Release, Obstacle> Release::from(spec::CoreMetadata metadata, std::optional<Artifact> artifact,
                                              const Problem& problem, const Policy& policy) {
    Release release{std::move(metadata), std::move(artifact)};
    release.dependencies.reserve(release.metadata.requirements.size());
    const std::vector<spec::Requirement>& declared = release.metadata.requirements.items();
    const auto overridden = problem.scoped_overrides.apply(release.metadata.name, release.metadata.version, declared);
    for (const spec::Requirement& requirement : overridden ? *overridden : declared) {
        const bool is_own = !overridden || std::ranges::count(declared, requirement) > 0;
        release.dependencies.push_back({requirement, is_own ? "" : "an override says so"});
    }
    for (const Bound& bound : problem.bounds) {
        if (bound.holds_for(release.metadata)) {
            release.dependencies.push_back(
                {bound.requirement, "it " + bound.reason, !bound.adds, {Rank::Bound, false, true}});
        }
    }
    std::ranges::move(policy.needs_of(release.metadata.name, release.artifact ? release.artifact->file : std::nullopt),
                      std::back_inserter(release.dependencies));
    if (auto objection = policy.amend(release.metadata, release.dependencies)) {
        return Obstacle{.text = std::move(*objection)};
    }
    return release;
}

Project::Project(spec::PackageName name, ProjectRules rules, const ResolveContext& context)
    : name_(std::move(name)), rules_(std::move(rules)), context_(context) {
    if (rules_.installed != nullptr && !context_.problem.reinstall.contains(name_)) {
        consider_installed();
    }
}

void Project::consider_installed() {
    const spec::CoreMetadata& metadata = rules_.installed->metadata;
    if (auto objection = rules_.source ? std::nullopt : context_.policy.objection(name_, metadata.version, nullptr)) {
        installed_obstacle_ = Obstacle{.text = std::move(*objection)};
        return;
    }
    auto release = Release::from(metadata, std::nullopt, context_.problem, context_.policy);
    if (auto* obstacle = std::get_if<Obstacle>(&release)) {
        installed_obstacle_ = std::move(*obstacle);
    } else {
        installed_ = std::get<Release>(std::move(release));
    }
}

std::optional<Obstacle> Project::exclusion(const Version& version) const {
    for (const Exclusion& excluded : context_.problem.exclusions) {
        if (excluded.name == name_ && excluded.url.empty() && excluded.versions.contains(version)) {
            return Obstacle{.text = excluded.reason};
        }
    }
    return std::nullopt;
}

bool Project::is_excluded() const {
    return std::ranges::any_of(context_.problem.exclusions,
                               [&](const Exclusion& it) { return it.name == name_ && it.versions.empty(); });
}

bool Project::installed_suffices(const VersionSet& allowed) const {
    return installed_ && !rules_.upgrade && allowed.contains(installed_->metadata.version);
}

/// A folder may have changed in any way, so it never is; a local archive is if its hash is the recorded one.
bool Project::installed_is_source() const {
    if (rules_.locked_index) {
        return installed_ && installed_->metadata.version == rules_.locked_version;
    }
    const spec::DirectUrl& wanted = *rules_.source;
    const auto& had = installed_ ? rules_.installed->source : std::nullopt;
    if (!had || !had->same_source(wanted) || wanted.kind == spec::DirectUrl::Kind::Directory) {
        return false;
    }
    if (wanted.kind == spec::DirectUrl::Kind::Git) {
        return !wanted.editable && (!rules_.upgrade || wanted.revision == had->commit);
    }
    if (const auto path = base::file_url_path(wanted.url)) {
        return !had->hashes.empty() && base::hash_file(*path, had->hashes[0].algorithm).hex() == had->hashes[0].hex;
    }
    if (!wanted.hashes.empty()) {
        return std::ranges::find_first_of(wanted.hashes, had->hashes) != wanted.hashes.end();
    }
    return wanted.is_wheel() || !rules_.upgrade;
}

/// An upgrade may find that a branch has not moved.
bool Project::is_installed_commit(const spec::DirectUrl& fetched) const {
    const auto& had = installed_ ? rules_.installed->source : std::nullopt;
    return had && !fetched.editable && !fetched.commit.empty() && had->same_source(fetched) &&
           had->commit == fetched.commit;
}

bool Project::ready_to_choose(const VersionSet& allowed) {
    if (rules_.source) {
        if (!chosen_from_ && !installed_ && rules_.source->is_wheel() && !takes_locks_word()) {
            const index::File file = *Artifact::at(*rules_.source).file;
            if (const auto version = version_in(file.filename, name_);
                !version || !context_.policy.refusal(name_, *version)) {
                context_.client.prefetch_metadata(file);
            }
        }
        return true;
    }
    if (!lookup_ && !installed_suffices(allowed)) {
        const Problem& problem = context_.problem;
        const auto inherited = context_.dependents_homes.find(name_);
        const auto pin = !problem.index_pin ? std::nullopt
                                            : problem.index_pin(name_, inherited != context_.dependents_homes.end()
                                                                           ? std::optional(inherited->second)
                                                                           : std::nullopt);
        lookup_ = try_look_up(name_, context_.policy.indexes_for(name_, problem.indexes), context_.client, pin);
        if (!lookup_) {
            return false;
        }
        if (pin && pin->adds_home && !lookup_->releases.empty() &&
            lookup_->releases.front().files().front()->index == pin->home.value().url()) {
            added_home_ = pin->home;
        }
        list_candidates();
        rank_candidates();
    }
    if (const auto start = context_.starts.find(name_);
        lookup_ && start != context_.starts.end() &&
        anchored_to_ != std::pair(start->second.limit, start->second.date())) {
        anchored_to_ = {start->second.limit, start->second.date()};
        anchor_ = find_anchor();
        rank_candidates();
    }
    return true;
}

void Project::list_candidates() {
    for (const ListedRelease& release : lookup_->releases) {
        candidates_.push_back({release.version, &release});
    }
    if (installed_) {
        const Version& version = installed_->metadata.version;
        std::erase_if(candidates_, [&](const Listed& candidate) { return candidate.version == version; });
        candidates_.insert(std::ranges::lower_bound(candidates_, version, std::greater{}, &Listed::version), {version});
    }
}

bool Project::lost_its_wheel(const spec::Version& version) {
    const auto own = std::ranges::find(candidates_, version, &Listed::version);
    const auto is_wheel = [](const index::File* it) { return spec::is_wheel_name(it->filename); };
    return own != candidates_.end() && own->listed != nullptr && wheel_of(*own) == nullptr &&
           std::ranges::any_of(own->listed->files(), is_wheel) && std::ranges::any_of(candidates_, [&](Listed& it) {
               return it.version > version && it.listed != nullptr && wheel_of(it) != nullptr;
           });
}

std::optional<Version> Project::find_anchor() const {
    const Problem& problem = context_.problem;
    const auto& [limit, date] = anchored_to_;
    if (const auto preferred = problem.preferences.find(name_); preferred != problem.preferences.end()) {
        return preferred->second;
    }
    const bool is_dated = date && !problem.adaptation->always_current.contains(name_);
    std::optional<Version> oldest;
    for (const Listed& it : candidates_) {
        if (it.listed == nullptr || !limit.contains(it.version) ||
            (it.version.is_prerelease() && !limit.pinned_version())) {
            continue;
        }
        if (!is_dated ||
            std::ranges::any_of(it.listed->files(), [&](const auto* file) { return file->upload_time <= date; })) {
            return it.version;
        }
        oldest = it.version;
    }
    return oldest;
}

bool Project::is_stale(const Listed& candidate) {
    const auto is_compiled = [](const index::File* it) {
        return spec::is_wheel_name(it->filename) && !it->filename.ends_with("-any.whl");
    };
    for (auto place = static_cast<std::size_t>(&candidate - candidates_.data()); place > 0; --place) {
        Listed& later = candidates_[place - 1];
        if (const index::File* wheel = later.version.is_prerelease() ? nullptr : wheel_of(later)) {
            return is_compiled(wheel) || std::ranges::any_of(candidate.listed->files(), is_compiled);
        }
    }
    return false;
}

bool Project::has_none_within(const spec::SpecifierSet& limit) const {
    return lookup_ && std::ranges::none_of(candidates_, [&](const Listed& it) { return limit.contains(it.version); });
}

/// Pre-releases are an order and not a filter, so the set of candidates never changes and what was learned stays true.
void Project::rank_candidates() {
    const Problem& problem = context_.problem;
    const bool any_phase =
        problem.prereleases.of(name_) == spec::Prereleases::Allowed || context_.policy.welcomes_prereleases(name_);
    auto preferred = rules_.upgrade ? problem.preferences.end() : problem.preferences.find(name_);
    if (problem.preferences_are_moved && preferred != problem.preferences.end() && lost_its_wheel(preferred->second)) {
        preferred = problem.preferences.end();
    }
    const bool prefers_wheels = context_.policy.prefers_wheels(name_);
    const auto rank_of = [&](const Listed& candidate) -> std::size_t {
        if (candidate.listed != nullptr || !prefers_wheels) {
            return candidate.listed != nullptr ? candidate.listed->rank : 1;
        }
        // Or else an upgrade could never reach a newer wheel from the same supplement.
        const auto same = std::ranges::find(lookup_->releases, candidate.version, &ListedRelease::version);
        return same != lookup_->releases.end() ? same->rank : SIZE_MAX;
    };
    std::map<std::tuple<bool, bool, bool, bool, bool, std::size_t, int>, std::vector<Listed*>> by_lateness;
    for (Listed& candidate : candidates_) {
        const bool listed = candidate.listed != nullptr;
        const int distance = context_.policy.distance(name_, candidate.version);
        by_lateness[{preferred == problem.preferences.end() || preferred->second != candidate.version,
                     listed && context_.policy.demotion(name_, candidate.version),
                     listed && !any_phase && candidate.version.is_prerelease(),
                     listed && (problem.prefer_binary || prefers_wheels) && wheel_of(candidate) == nullptr,
                     distance > 0, rank_of(candidate), distance}]
            .push_back(&candidate);
    }
    ranking_.clear();
    for (auto& [lateness, group] : by_lateness) {
        const auto older = std::ranges::partition_point(group, [&](const Listed* it) {
            return rules_.oldest_first || (anchor_ && !rules_.upgrade && it->version >= *anchor_);
        });
        std::for_each(std::reverse_iterator(older), group.rend(), [&](Listed* it) { ranking_.push_back({it}); });
        group.erase(group.begin(), older);
        ranking_.push_back(std::move(group));
    }
}

Project::Listed* Project::find(const Version& version) {
    const auto found = std::ranges::lower_bound(candidates_, version, std::greater{}, &Listed::version);
    return found != candidates_.end() && found->version == version && !rules_.source ? &*found : nullptr;
}

const std::variant<const index::File*, Obstacle>& Project::file_of(Listed& candidate) {
    if (candidate.file) {
        return *candidate.file;
    }
    if (candidate.listed == nullptr) {
        return candidate.file.emplace(nullptr);
    }
    if (auto excluded = exclusion(candidate.version)) {
        return candidate.file.emplace(std::move(*excluded));
    }
    Offer offer{candidate.version, candidate.listed->files()};
    const Exclusion* of_file = nullptr;
    for (const Exclusion& it : context_.problem.exclusions) {
        of_file = std::erase_if(offer.files, [&](const auto* file) { return file->url == it.url; }) > 0 ? &it : of_file;
    }
    candidate.file = choose_file(offer, rules_.files, context_.target);
    if (of_file != nullptr && std::holds_alternative<Obstacle>(*candidate.file)) {
        candidate.file = Obstacle{.text = of_file->reason};
    }
    if (const auto* file = std::get_if<const index::File*>(&*candidate.file)) {
        if (auto objection = context_.policy.objection(name_, candidate.version, *file)) {
            candidate.file = Obstacle{.text = std::move(*objection)};
        } else if (context_.problem.adaptation && !spec::is_wheel_name((*file)->filename) && is_stale(candidate)) {
            candidate.file = Obstacle{Obstacle::Kind::Platform, fmt::format("has no wheel for {}", context_.target)};
        }
    }
    return *candidate.file;
}

/// Backtracking asks once for each of thousands of releases, so only the part of a group within bounds is walked.
std::vector<Project::Listed*> Project::open_candidates(const VersionSet& allowed, std::size_t count) {
    const VersionSet not_too_new = allowed.up_to_highest();
    const VersionSet not_too_old = allowed.from_lowest();
    const auto is_too_new = [&](const Listed* candidate) { return !not_too_new.contains(candidate->version); };
    const auto is_open = [&](Listed& candidate) {
        return allowed.contains(candidate.version) && !std::holds_alternative<Obstacle>(file_of(candidate)) &&
               !candidate.has_unusable_metadata;
    };
    std::vector<Listed*> open;
    for (const auto& group : ranking_) {
        for (auto each = std::ranges::partition_point(group, is_too_new);
             each != group.end() && open.size() < count && not_too_old.contains((*each)->version); ++each) {
            if (is_open(**each)) {
                open.push_back(*each);
            }
        }
    }
    return open;
}

std::optional<Version> Project::choose(const VersionSet& allowed) {
    chosen_from_ = true;
    if (rules_.contradiction) {
        throw base::Error(*rules_.contradiction);
    }
    if (rules_.source) {
        const Version& version = read_source();
        return allowed.contains(version) && examined(version) != nullptr ? std::optional(version) : std::nullopt;
    }
    if (installed_suffices(allowed)) {
        return installed_->metadata.version;
    }
    if (lookup_->error && !rules_.best_effort && !is_excluded()) {
        throw base::Error(*lookup_->error);
    }
    index_used_ = true;
    const auto best = open_candidates(allowed, 1);
    return best.empty() ? std::nullopt : std::optional(best.front()->version);
}

std::vector<const index::File*> Project::likely_wheels(const VersionSet& allowed, std::size_t count) {
    std::vector<const index::File*> wheels;
    if (rules_.source || installed_suffices(allowed)) {
        return wheels;
    }
    for (Listed* candidate : open_candidates(allowed, count)) {
        if (const index::File* wheel = wheel_of(*candidate)) {
            wheels.push_back(wheel);
        }
    }
    return wheels;
}

const index::File* Project::wheel_of(const Version& version) {
    Listed* candidate = find(version);
    return candidate != nullptr ? wheel_of(*candidate) : nullptr;
}

const index::File* Project::wheel_of(Listed& candidate) {
    const auto* file = std::get_if<const index::File*>(&file_of(candidate));
    return file != nullptr && *file != nullptr && spec::is_wheel_name((*file)->filename) ? *file : nullptr;
}

const Version& Project::examine_installed() {
    Release release{.metadata = installed_->metadata, .dependencies = std::move(installed_->dependencies)};
    return examined_.emplace(installed_->metadata.version, std::move(release)).first->first;
}

bool Project::takes_locks_word() const {
    return rules_.is_locked && context_.problem.only_plans_locks;
}

const Version& Project::read_source() {
    if (!examined_.empty()) {
        return examined_.begin()->first;
    }
    if (installed_is_source()) {
        return examine_installed();
    }
    // To read it would only fail again.
    if (is_excluded()) {
        return examined_.emplace(Version(), *exclusion(Version())).first->first;
    }
    Artifact artifact = completed(Artifact::at(*rules_.source));
    if (rules_.locked_index) {
        artifact.direct.reset();
        artifact.file->index = *rules_.locked_index;
    }
    if (artifact.is_wheel()) {
        const auto wheel = *spec::WheelFilename::parse(artifact.file->filename);
        const auto fit =
            choose_file({wheel.version, {&*artifact.file}},
                        {.prereleases = rules_.files.prereleases || !rules_.locked_index}, context_.target);
        if (const auto* obstacle = std::get_if<Obstacle>(&fit)) {
            return examined_.emplace(wheel.version, *obstacle).first->first;
        }
        if (auto refusal = context_.policy.refusal(name_, wheel.version)) {
            return examined_.emplace(wheel.version, std::move(*refusal)).first->first;
        }
    }
    const auto stated = !takes_locks_word() ? std::optional<Version>()
                        : artifact.is_wheel()
                            ? std::optional(spec::WheelFilename::parse(artifact.file->filename)->version)
                            : rules_.locked_version;
    spec::CoreMetadata metadata = stated                ? spec::CoreMetadata{name_, *stated}
                                  : artifact.is_wheel() ? *context_.client.metadata(*artifact.file)
                                                        : context_.sources.metadata(artifact);
    if (metadata.name != name_) {
        throw base::bad_input(fmt::format("{} holds {}, not {}", *rules_.source, metadata.name, name_),
                              "correct the name in the requirement");
    }
    const Version version = metadata.version;
    if (artifact.direct && is_installed_commit(*artifact.direct)) {
        return examine_installed();
    }
    return examined_.emplace(version, accept(std::move(metadata), std::move(artifact))).first->first;
}

Artifact Project::completed(Artifact artifact) const {
    artifact.allowed_hashes = rules_.files.hashes;
    artifact.config_settings = rules_.config_settings;
    artifact.name = name_;
    return artifact;
}

std::variant<Release, Obstacle> Project::accept(spec::CoreMetadata metadata, Artifact artifact) const {
    for (auto obstacle : {exclusion(metadata.version),
                          python_obstacle(metadata.requires_python, context_.target, rules_.files.python_bounds)}) {
        if (obstacle) {
            return std::move(*obstacle);
        }
    }
    return Release::from(std::move(metadata), std::move(artifact), context_.problem, context_.policy);
}

std::variant<Release, Obstacle> Project::read(const index::File& file, const Version& version) try {
    Artifact artifact = completed({.file = file});
    const base::Result<spec::CoreMetadata> metadata =
        artifact.is_wheel() ? context_.client.metadata(file) : context_.sources.metadata(artifact);
    if (!metadata) {
        return Obstacle{Obstacle::Kind::Damaged, "is unusable: " + metadata.error().message(), metadata.error().hint()};
    }
    if (metadata->name != name_ || metadata->version.without_local() != version.without_local()) {
        return Obstacle{Obstacle::Kind::Damaged,
                        fmt::format("is unusable: {} holds {} {}", file.filename, metadata->name, metadata->version)};
    }
    return accept(*metadata, std::move(artifact));
} catch (const base::Error& error) {
    // More failures than these have a cause that no release mends.
    constexpr int most_failed_builds = 3;
    if (!context_.problem.adaptation || spec::is_wheel_name(file.filename) ||
        error.kind() != base::ErrorKind::BadInput || ++failed_builds_ > most_failed_builds) {
        throw;
    }
    return Obstacle{.text = "fails to build", .hint = error.hint()};
}

const Release* Project::examine(const Version& version) {
    if (!examined_.contains(version)) {
        if (installed_ && installed_->metadata.version == version) {
            examine_installed();
        } else {
            Listed& candidate = *find(version);
            auto outcome = read(*std::get<const index::File*>(file_of(candidate)), version);
            candidate.has_unusable_metadata = std::holds_alternative<Obstacle>(outcome);
            examined_.emplace(version, std::move(outcome));
        }
    }
    return examined(version);
}

const Release* Project::examined(const Version& version) const {
    const auto found = examined_.find(version);
    return found == examined_.end() ? nullptr : std::get_if<Release>(&found->second);
}

VersionSet Project::span(const Version& version) const {
    if (rules_.source || (installed_ && installed_->metadata.version == version)) {
        return VersionSet::exactly(version);
    }
    const auto own = std::ranges::lower_bound(candidates_, version, std::greater{}, &Listed::version);
    const auto older = std::next(own);
    return VersionSet::between(
        older == candidates_.end() ? std::nullopt : std::optional(VersionSet::Cut::above(older->version)),
        own == candidates_.begin() ? std::nullopt : std::optional(VersionSet::Cut::below(std::prev(own)->version)));
}

std::vector<Version> Project::versions() const {
    std::vector<Version> versions;
    if (index_used_) {
        std::ranges::transform(candidates_, std::back_inserter(versions), &Listed::version);
    } else if (!examined_.empty()) {
        versions.push_back(examined_.begin()->first);
    }
    return versions;
}

std::optional<Obstacle> Project::obstacle(const Version& version) {
    const Obstacle* found = nullptr;
    if (const auto seen = examined_.find(version); seen != examined_.end()) {
        found = std::get_if<Obstacle>(&seen->second);
    } else if (Listed* candidate = find(version)) {
        found = std::get_if<Obstacle>(&file_of(*candidate));
    }
    return found != nullptr ? std::optional(*found) : std::nullopt;
}

} // namespace rwheel::resolver
