#include "env/verify/blame.h"

#include "env/verify/check_plan.h"

#include <algorithm>
#include <ranges>

namespace rwheel::env {

std::optional<spec::PackageName> Investigator::owner_of(const std::string& file) {
    if (owners_.empty()) {
        for (const Distribution& distribution : installed_.distributions) {
            const std::string site = base::to_portable_text(distribution.site()) + '/';
            for (const wheel::RecordEntry& row : distribution.files()) {
                owners_.emplace(site + row.path, distribution.name());
            }
        }
    }
    const auto found = owners_.find(base::to_portable_text(base::to_path(file)));
    return found == owners_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<spec::PackageName> Investigator::path_of(const spec::PackageName& checked, const CheckResult& result) {
    std::vector<spec::PackageName> path{checked};
    for (const Clues& clues : std::views::reverse(result.clues)) {
        for (const std::string& file : clues.frames) {
            if (const auto owner = owner_of(file); owner && *owner != path.back()) {
                path.push_back(*owner);
            }
        }
    }
    return path;
}

Blame Investigator::blame(const spec::PackageName& checked, const CheckResult& result, const Diagnosis& diagnosis) {
    std::vector<spec::PackageName> path = path_of(checked, result);
    const bool is_abi = diagnosis.kind == Diagnosis::Kind::Abi;
    // torch only reports that an operator is missing; its caller is at fault.
    if (is_abi && path.size() > 1 && path.back() == torch_name()) {
        path.pop_back();
    }
    Blame blame{path.back()};
    const auto suspect = [&](const spec::PackageName& name, bool is_certain, const Clues& clues = {}) {
        const auto user = std::find_if(path.rbegin(), path.rend(), [&](const auto& it) { return it != name; });
        const auto entry = std::ranges::find(path, name);
        const bool was_entered = !is_certain && entry != path.end() && entry != path.begin();
        if (std::ranges::count(blame.suspects, name, &Suspect::name) == 0) {
            blame.suspects.push_back({name,
                                      was_entered           ? *std::prev(entry)
                                      : user != path.rend() ? *user
                                                            : name,
                                      clues.missing, is_certain, clues.module});
        }
    };

    if (diagnosis.culprit && installed_.find(*diagnosis.culprit) != nullptr) {
        suspect(*diagnosis.culprit, true);
    }
    if (is_abi) {
        const spec::PackageName other = diagnosis.culprit.value_or(torch_name());
        blame.suspects.push_back({blame.origin, installed_.find(other) != nullptr ? other : blame.origin, "", true});
    }
    for (const Clues& clues : result.clues) {
        const auto holder = owner_of(clues.holder);
        const bool is_for_user = result.failed_use > 0 && clues.frames.empty();
        if (holder && (*holder != checked || is_for_user) &&
            (clues.frames.empty() || holder != owner_of(clues.frames.back()))) {
            suspect(*holder, true, clues);
        }
    }
    if (blame.origin != checked) {
        suspect(blame.origin, false);
    }
    for (const Clues& clues : result.clues) {
        for (const std::string& file : clues.named) {
            if (const auto owner = owner_of(file); owner && *owner != checked) {
                suspect(*owner, false);
            }
        }
    }
    for (const spec::PackageName& name : std::views::reverse(path)) {
        if (name != checked) {
            suspect(name, false);
        }
    }
    return blame;
}

} // namespace rwheel::env
