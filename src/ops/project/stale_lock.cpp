#include "ops/project/stale_lock.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "index/pages/page.h"
#include "ops/project/asks.h"
#include "ops/project/declared.h"
#include "ops/project/lock_edges.h"
#include "spec/marker_samples.h"

#include <algorithm>
#include <array>

namespace rwheel::ops {
namespace {

using base::Json;

/// uv looks only at the lowest and the highest Python that is allowed.
bool have_same_ends(const spec::SpecifierSet& one, const spec::SpecifierSet& other) {
    std::set<spec::Version> samples{spec::Version(), spec::Version::from_release({99})};
    for (const spec::SpecifierSet* set : {&one, &other}) {
        for (const spec::Specifier& clause : set->clauses()) {
            const spec::Version named = clause.version().value_or(spec::Version());
            const auto [major, minor, patch] =
                std::array{named.release_at(0), named.release_at(1), named.release_at(2)};
            samples.insert({named.base_version(), spec::Version::from_release({major, minor, patch + 1}),
                            spec::Version::from_release({major, minor + 1})});
        }
    }
    const auto ends_of = [&](const spec::SpecifierSet& set) {
        std::vector<spec::Version> inside;
        std::ranges::copy_if(samples, std::back_inserter(inside),
                             [&](const spec::Version& it) { return set.contains(it); });
        return inside.empty() ? inside : std::vector{inside.front(), inside.back()};
    };
    return ends_of(one) == ends_of(other);
}

/// A later one than the lock's rules out none of its files. An age has no fixed time.
bool cutoff_differs(const std::optional<std::int64_t>& wanted, const Json& locked, bool is_age) {
    // A day ends in the zone of whoever locked.
    constexpr std::int64_t zones = 38 * 3600;
    const auto cutoff = index::parse_timestamp(locked.text());
    return wanted.has_value() != (cutoff || is_age) || (wanted && !is_age && *cutoff - *wanted > zones);
}

/// The texts in a list, in normal form.
std::set<std::string> normal_names(const Json& list) {
    std::set<std::string> names;
    std::ranges::transform(list.texts(), std::inserter(names, names.end()), spec::normalize_name);
    names.erase("");
    return names;
}

std::vector<spec::Requirement> requirements_listed(const Json& list) {
    std::vector<spec::Requirement> all;
    for (const std::string& text : list.texts()) {
        if (!text.empty()) {
            all.push_back(spec::Requirement::parse(text).value());
        }
    }
    return all;
}

/// Overrides, constraints or exclusions, by the release whose needs they change; "" has those for every package.
std::map<std::string, Json::Array> by_scope(const Json& list) {
    std::map<std::string, Json::Array> scopes{{"", {}}};
    for (const Json& item : list.items()) {
        const Json& package = item["package"];
        if (package.is_null()) {
            scopes[""].push_back(item["requirement"].is_null() ? item : item["requirement"]);
            continue;
        }
        const auto version = spec::Version::parse(package["version"].text());
        const std::string scope =
            fmt::format("{} {}", spec::normalize_name(package["name"].text()), version ? version->to_string() : "");
        std::ranges::copy(item["dependencies"].items(), std::back_inserter(scopes[scope]));
    }
    return scopes;
}

/// Each as the extras and groups that exclude one another.
void add_conflicts(const Json& sets, const std::string& project, std::set<std::set<std::string>>& all) {
    for (const Json& set : sets.items()) {
        std::set<std::string> items;
        for (const Json& item : set.items()) {
            items.insert(spec::normalize_name(fmt::format("{} extra {} group {}",
                                                          item["package"].is_null() ? project : item["package"].text(),
                                                          item["extra"].text(), item["group"].text())));
        }
        all.insert(std::move(items));
    }
}

/// Each check gives what has changed, or an empty text.
class LockAudit {
public:
    LockAudit(const spec::UvLock& lock, const LockInputs& inputs)
        : lock_(lock), inputs_(inputs), workspace_(inputs.workspace), uv_(workspace_.file.tool("uv")),
          comparison_{inputs.here, lock.requires_python} {
        for (const Project& each : workspace_.projects) {
            comparison_.members.insert(each.name);
        }
    }

    [[nodiscard]] std::string run() const {
        // The folders come last, as one may have to be built.
        for (const auto check :
             {&LockAudit::members, &LockAudit::options, &LockAudit::environments, &LockAudit::manifest,
              &LockAudit::conflicts, &LockAudit::indexes, &LockAudit::folders}) {
            if (std::string change = (this->*check)(); !change.empty()) {
                return change;
            }
        }
        return "";
    }

private:
    static std::string changed(std::string_view key) { return fmt::format("`{}` has changed", key); }

    [[nodiscard]] bool is_depended_on(const spec::UvLock::Package& wanted) const {
        const auto leads_there = [&](const std::vector<spec::UvLock::Edge>& edges) {
            return std::ranges::any_of(edges,
                                       [&](const spec::UvLock::Edge& it) { return &lock_.packages[it.to] == &wanted; });
        };
        const auto one_leads_there = [&](const auto& table) {
            return std::ranges::any_of(table, [&](const auto& it) { return leads_there(it.second); });
        };
        return one_leads_there(lock_.groups) ||
               std::ranges::any_of(lock_.packages, [&](const spec::UvLock::Package& it) {
                   return leads_there(it.dependencies) || one_leads_there(it.extras) || one_leads_there(it.groups);
               });
    }

    [[nodiscard]] std::string members() const {
        for (const Project& project : workspace_.projects) {
            const spec::UvLock::Package* locked = lock_.project(project.name);
            if (locked == nullptr) {
                return fmt::format("it lacks the project {}", project.name);
            }
            if (locked->folder != project.folder &&
                base::real_path(locked->folder) != base::real_path(project.folder)) {
                return fmt::format("the project {} has moved", project.name);
            }
            // uv builds a member that another needs, even if it has no build system.
            if (locked->is_virtual
                    ? project.is_package()
                    : !project.is_package() && (is_declared_virtual(project.file) || !is_depended_on(*locked))) {
                return fmt::format("{} is {} a package", project.name, locked->is_virtual ? "now" : "no longer");
            }
        }
        for (const std::string& name : lock_.manifest["members"].texts()) {
            if (workspace_.project(spec::PackageName::parse(name).value()) == nullptr) {
                return fmt::format("{} is no longer a member", name);
            }
        }
        return "";
    }

    [[nodiscard]] std::string options() const {
        const Json& locked = lock_.options;
        const auto mode = [](const std::string& text) { return text.starts_with("if-necessary") ? "" : text; };
        const auto strategy = [](const Json& it) { return it.is_null() ? "requires-python" : it.text(); };
        if (resolution_name(lock_) != resolution_name(inputs_.settings.options.preference)) {
            return fmt::format("it was made with `--resolution {}`", resolution_name(lock_));
        }
        if (inputs_.prerelease && mode(*inputs_.prerelease) != mode(locked["prerelease-mode"].text())) {
            return changed("prerelease");
        }
        if (!uv_["fork-strategy"].is_null() && strategy(uv_["fork-strategy"]) != strategy(locked["fork-strategy"])) {
            return changed("fork-strategy");
        }
        if (cutoff_differs(inputs_.settings.options.exclude_newer, locked["exclude-newer"],
                           !locked["exclude-newer-span"].is_null())) {
            return changed("exclude-newer");
        }
        for (const spec::UvLock::Package& package : lock_.packages) {
            const auto& cutoffs = inputs_.settings.options.exclude_newer_for;
            const auto own = cutoffs.find(package.files.name);
            const Json& entry = locked["exclude-newer-package"][package.files.name.to_string()];
            if (cutoff_differs(own == cutoffs.end() ? std::nullopt : own->second, entry, !entry["span"].is_null())) {
                return changed("exclude-newer-package");
            }
        }
        return "";
    }

    [[nodiscard]] bool select_the_same(const Json& texts, const std::vector<spec::Marker>& locked) const {
        std::vector<spec::Marker> declared;
        for (const std::string& text : one_or_more(texts)) {
            declared.push_back(spec::Marker::parse(text).value());
        }
        std::vector<spec::Marker> both = locked;
        both.insert(both.end(), declared.begin(), declared.end());
        return std::ranges::all_of(spec::sample_environments(both, inputs_.here, lock_.requires_python),
                                   [&](const spec::MarkerEnvironment& sample) {
                                       const auto holds = [&](const spec::Marker& it) { return it.evaluate(sample); };
                                       // uv leaves out a marker that always holds.
                                       return (declared.empty() || std::ranges::any_of(declared, holds)) ==
                                              (locked.empty() || std::ranges::any_of(locked, holds));
                                   });
    }

    [[nodiscard]] std::string environments() const {
        const spec::SpecifierSet pythons = workspace_.requires_python();
        return !pythons.empty() && !have_same_ends(pythons, lock_.requires_python) ? changed("requires-python")
               : !select_the_same(uv_["environments"], lock_.environments)         ? changed("environments")
               : !select_the_same(uv_["required-environments"], lock_.required_environments)
                   ? changed("required-environments")
                   : "";
    }

    [[nodiscard]] std::vector<spec::UvSource> sources(const Workspace& workspace, const spec::PyProject& file,
                                                      const base::Path& folder) const {
        std::vector<spec::UvSource> all = sources_of(workspace, file, folder);
        std::erase_if(all, [&](const spec::UvSource& it) {
            return !inputs_.settings.options.follows_uv_sources ||
                   inputs_.settings.options.without_uv_sources.contains(it.name);
        });
        return all;
    }

    static std::vector<spec::UvSource> outside_groups(std::vector<spec::UvSource> all) {
        std::erase_if(all, [](const spec::UvSource& it) { return !it.group.empty(); });
        return all;
    }

    /// A new rule for a package that the lock does not have changes nothing, and uv lets it pass.
    [[nodiscard]] bool concerns_lock(const std::string& name, const Json& locked_rules) const {
        return std::ranges::any_of(lock_.packages,
                                   [&](const spec::UvLock::Package& it) { return it.files.name.is(name); }) ||
               std::ranges::any_of(locked_rules.items(),
                                   [&](const Json& it) { return it.text() == name || it["name"].text() == name; });
    }

    /// `differ` compares the project's rules and the lock's for one scope, and is told whether that is one package.
    [[nodiscard]] bool rules_differ(const Json& declared, const Json& locked,
                                    const std::function<bool(const Json&, const Json&, bool)>& differ) const {
        std::map own = by_scope(declared);
        std::map theirs = by_scope(locked);
        for (const auto& [scope, rules] : theirs) {
            own.try_emplace(scope);
        }
        return std::ranges::any_of(own, [&](const auto& it) {
            const bool counts = theirs.contains(it.first) || concerns_lock(it.first.substr(0, it.first.find(' ')), {});
            return counts && differ(it.second, theirs[it.first], !it.first.empty());
        });
    }

    [[nodiscard]] std::string manifest() const {
        const std::vector<spec::UvSource> all = sources(workspace_, workspace_.file, workspace_.root);
        for (const auto& [key, locked_key] :
             {std::pair("override-dependencies", "overrides"), std::pair("constraint-dependencies", "constraints"),
              std::pair("build-constraint-dependencies", "build-constraints")}) {
            const bool is_for_builds = std::string_view(key).starts_with("build");
            const auto differ = [&](const Json& own, const Json& locked, bool is_scoped) {
                std::vector<spec::Requirement> declared = requirements_listed(own);
                // An override for one package adds what that does not need yet.
                std::erase_if(declared, [&](const spec::Requirement& it) {
                    return !is_for_builds && !is_scoped && !concerns_lock(it.name.to_string(), locked);
                });
                return !comparison_
                            .first_difference(declared_asks(declared, outside_groups(all)),
                                              locked_asks(locked, workspace_.root))
                            .empty();
            };
            if (rules_differ(uv_[key], lock_.manifest[locked_key], differ)) {
                return changed(key);
            }
        }
        const auto names_differ = [&](const Json& own, const Json& locked, bool /*is_scoped*/) {
            std::set<std::string> excluded = normal_names(own);
            std::erase_if(excluded, [&](const std::string& it) { return !concerns_lock(it, locked); });
            return excluded != normal_names(locked);
        };
        if (rules_differ(uv_["exclude-dependencies"], lock_.manifest["excludes"], names_differ)) {
            return changed("exclude-dependencies");
        }
        const Json& locked = lock_.manifest["dependency-metadata"];
        std::map stated = stated_metadata(uv_["dependency-metadata"]);
        std::erase_if(stated, [&](const auto& it) { return !concerns_lock(it.first, locked); });
        if (stated != stated_metadata(locked)) {
            return changed("dependency-metadata");
        }
        return workspace_.file.table("project").is_null()
                   ? groups("the workspace", workspace_.file, all, lock_.manifest["dependency-groups"], false)
                   : "";
    }

    /// By package, the names of what `dependency-metadata` says that it needs.
    static std::map<std::string, std::set<spec::PackageName>> stated_metadata(const Json& tables) {
        std::map<std::string, std::set<spec::PackageName>> all;
        for (const Json& table : tables.items()) {
            std::set<spec::PackageName>& names = all[spec::normalize_name(table["name"].text())];
            std::ranges::transform(requirements_listed(table["requires-dist"]), std::inserter(names, names.end()),
                                   &spec::Requirement::name);
        }
        return all;
    }

    [[nodiscard]] std::string conflicts() const {
        std::set<std::set<std::string>> declared;
        std::set<std::set<std::string>> locked;
        if (workspace_.file.table("project").is_null()) {
            add_conflicts(uv_["conflicts"], "", declared);
        }
        for (const Project& project : workspace_.projects) {
            add_conflicts(project.file.tool("uv")["conflicts"], project.name.to_string(), declared);
        }
        add_conflicts(lock_.conflicts, "", locked);
        // uv adds those that follow where one group includes another.
        return declared.empty() == locked.empty() && std::ranges::includes(locked, declared) ? ""
                                                                                             : changed("conflicts");
    }

    /// Only a project that lists its indexes says where its packages may not come from.
    [[nodiscard]] std::string indexes() const {
        std::vector<std::string> urls = inputs_.settings.options.index_options();
        Json::Array declared = uv_["index"].items();
        for (const Project& project : workspace_.projects) {
            std::ranges::copy(project.file.tool("uv")["index"].items(), std::back_inserter(declared));
        }
        std::ranges::transform(declared, std::back_inserter(urls), [](const Json& it) { return it["url"].text(); });
        if (std::ranges::none_of(declared, [](const Json& it) { return it["default"].boolean(); })) {
            urls.push_back(index::Location::pypi().url());
        }
        for (const spec::UvLock::Package& package : lock_.packages) {
            for (const Json& entry : package.metadata["requires-dist"].items()) {
                urls.push_back(entry["index"].text());
            }
        }
        std::set<std::string> known;
        std::ranges::transform(urls, std::inserter(known, known.end()), url_key);
        for (const spec::UvLock::Package& package : lock_.packages) {
            const std::string& url = package.files.index;
            if (!declared.empty() && url.starts_with("http") && !known.contains(url_key(url))) {
                return fmt::format("it has {} from {}, which is not among the project's indexes", package.files.name,
                                   url_key(url));
            }
        }
        return "";
    }

    [[nodiscard]] std::string groups(std::string_view owner, const spec::PyProject& file,
                                     const std::vector<spec::UvSource>& all, const Json& locked,
                                     bool lists_empty) const {
        // uv adds these limits to the markers of a group, and of each that includes it.
        std::vector<spec::Specifier> clauses = lock_.requires_python.clauses();
        for (const auto& [name, table] : file.tool("uv")["dependency-groups"].members()) {
            std::ranges::copy(spec::SpecifierSet::parse(table["requires-python"].text()).value().clauses(),
                              std::back_inserter(clauses));
        }
        AskComparison comparison = comparison_;
        comparison.pythons = spec::SpecifierSet(std::move(clauses));
        const std::set<spec::PackageName> declared = groups_in(file);
        for (const auto& [name, entries] : locked.members()) {
            if (!declared.contains(spec::PackageName::parse(name).value())) {
                return fmt::format("{} no longer has the group {}", owner, name);
            }
        }
        for (const spec::PackageName& group : declared) {
            std::vector<spec::UvSource> own = all;
            std::erase_if(own, [&](const spec::UvSource& it) { return !it.applies_to_group(group); });
            const Json& entries = locked[group.to_string()];
            if ((lists_empty && entries.is_null()) ||
                !comparison
                     .first_difference(declared_asks(group_of(file, group), own), locked_asks(entries, workspace_.root))
                     .empty()) {
                return fmt::format("the group {} of {} has changed", group, owner);
            }
        }
        return "";
    }

    [[nodiscard]] std::string needs(const spec::UvLock::Package& locked, const spec::PyProject& file,
                                    const std::vector<spec::UvSource>& all) const {
        const spec::PackageName& name = locked.files.name;
        auto stated = file.static_dependencies();
        const bool is_static = stated.has_value();
        stated = is_static || !inputs_.ask_backend ? stated : inputs_.ask_backend(locked);
        if (!stated) {
            return "";
        }
        const auto version =
            is_static ? spec::Version::parse(file.table("project")["version"].text()) : stated->version;
        if (stated->name != name || (version && locked.files.version && *version != *locked.files.version)) {
            return fmt::format("the name or version of {} has changed", name);
        }
        if (has_only_edges(locked)) {
            const std::string other = first_unlocked_need(lock_, locked, file, *stated, all, inputs_);
            return other.empty() ? "" : fmt::format("what {} asks of {} has changed", name, other);
        }
        AskComparison comparison = comparison_;
        comparison.flattened = is_static && version ? std::nullopt : std::optional(name);
        const std::vector<Ask> asks = locked_asks(locked.metadata["requires-dist"], workspace_.root);
        std::vector<spec::Requirement> requirements = stated->requirements.items();
        // rwheel adds torch to what cannot be built without it.
        if (!is_static &&
            std::ranges::none_of(asks, [](const Ask& it) { return it.requirement.name == env::torch_name(); })) {
            std::erase_if(requirements, [](const spec::Requirement& it) { return it.name == env::torch_name(); });
        }
        if (const std::string other =
                comparison.first_difference(declared_asks(requirements, outside_groups(all)), asks);
            !other.empty()) {
            return fmt::format("what {} asks of {} has changed", name, other);
        }
        const Json extras = Json::array_of(stated->extras, std::mem_fn(&spec::PackageName::to_string));
        if (lock_.revision > 0 && normal_names(extras) != normal_names(locked.metadata["provides-extras"])) {
            return fmt::format("the extras of {} have changed", name);
        }
        return "";
    }

    [[nodiscard]] std::string folder(const spec::UvLock::Package& locked) const {
        const spec::PackageName& name = locked.files.name;
        const Project* member = workspace_.project(name);
        const spec::PyProject file =
            member != nullptr ? member->file : pyproject_in(locked.folder).value_or(spec::PyProject());
        // A path dependency may get its sources from a workspace of its own.
        const auto other =
            member == nullptr && !file.table("project").is_null() ? Workspace::find(locked.folder) : std::nullopt;
        const Workspace alone{locked.folder};
        const auto all = sources(member != nullptr ? workspace_ : other ? *other : alone, file, locked.folder);
        const std::string change = needs(locked, file, all);
        return change.empty() && !has_only_edges(locked)
                   ? groups(name.to_string(), file, all, locked.metadata["requires-dev"], lock_.revision > 0)
                   : change;
    }

    [[nodiscard]] std::string folders() const {
        const std::map overridden = stated_metadata(uv_["dependency-metadata"]);
        for (const spec::UvLock::Package& package : lock_.packages) {
            // One that is absent may be for another platform, or lie outside an image's build context.
            if (package.folder.empty() || !base::is_directory(package.folder) ||
                overridden.contains(package.files.name.to_string())) {
                continue;
            }
            if (std::string change = folder(package); !change.empty()) {
                return change;
            }
        }
        return "";
    }

    const spec::UvLock& lock_;
    const LockInputs& inputs_;
    const Workspace& workspace_;
    const Json& uv_;
    AskComparison comparison_;
};

} // namespace

std::string why_stale(const spec::UvLock& lock, const LockInputs& inputs) {
    return LockAudit(lock, inputs).run();
}

std::string resolution_name(resolver::Preference preference) {
    using enum resolver::Preference;
    return preference == Highest ? "highest" : preference == Lowest ? "lowest" : "lowest-direct";
}

std::string resolution_name(const spec::UvLock& lock) {
    const std::string& mode = lock.options["resolution-mode"].text();
    return mode.empty() ? "highest" : mode;
}

} // namespace rwheel::ops
