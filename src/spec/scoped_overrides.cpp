#include "spec/scoped_overrides.h"

#include "base/lists.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

template <typename Entry>
const Entry* entry_in_scope(const std::map<ScopedOverrides::Scope, Entry>& entries, const PackageName& name,
                            const Version& version) {
    if (entries.empty()) {
        return nullptr;
    }
    auto found = entries.find({name, version});
    found = found != entries.end() ? found : entries.find({name, std::nullopt});
    return found != entries.end() ? &found->second : nullptr;
}

} // namespace

bool ScopedOverrides::replaces(const PackageName& name, const Version& version, const PackageName& dependency) const {
    const auto* entry = entry_in_scope(replacements, name, version);
    return entry != nullptr && std::ranges::count(*entry, dependency, &Requirement::name) > 0;
}

std::optional<std::vector<Requirement>> ScopedOverrides::apply(const PackageName& name, const Version& version,
                                                               const std::vector<Requirement>& declared) const {
    const auto* replacing = entry_in_scope(replacements, name, version);
    const auto* excluded = entry_in_scope(exclusions, name, version);
    if (replacing == nullptr && excluded == nullptr) {
        return std::nullopt;
    }
    std::vector<Requirement> result = declared;
    std::erase_if(result, [&](const Requirement& it) { return replaces(name, version, it.name); });
    for (const Requirement& replacement : replacing != nullptr ? *replacing : std::vector<Requirement>()) {
        if (std::ranges::count(declared, replacement.name, &Requirement::name) == 0) {
            result.push_back(replacement);
        }
        for (const Requirement& old : declared) {
            if (old.name == replacement.name) {
                // What only an extra needs stays that extra's. Any other marker is replaced too.
                Requirement next = replacement;
                next.marker = old.marker.extras_named().empty() ? next.marker : old.marker.and_also(next.marker);
                base::add_once(result, std::move(next));
            }
        }
    }
    std::erase_if(result, [&](const Requirement& it) { return excluded != nullptr && excluded->contains(it.name); });
    return result;
}

} // namespace rwheel::spec
