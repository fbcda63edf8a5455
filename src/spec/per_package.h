#pragma once

#include "base/text/text.h"
#include "spec/name.h"

#include <map>
#include <string_view>

namespace rwheel::spec {

/// What a pair of opposed flags, such as `--all-releases` and `--only-final`, add up to for each package.
/// `Choice{}` means that neither was given.
template <typename Choice>
class PerPackage {
public:
    /// `list` has `:all:`, `:none:` or names, with commas between. Throws on a bad name.
    void choose(Choice choice, std::string_view list) {
        for (const std::string_view part : base::split(list, ',')) {
            const std::string_view item = base::trim(part);
            if (item == ":all:") {
                default_ = choice;
                by_name_.clear();
            } else if (item == ":none:") {
                default_ = default_ == choice ? Choice{} : default_;
                std::erase_if(by_name_, [&](const auto& entry) { return entry.second == choice; });
            } else if (!item.empty()) {
                set(*PackageName::parse(item), choice);
            }
        }
    }

    void set(const PackageName& name, Choice choice) { by_name_.insert_or_assign(name, choice); }

    /// Puts the choices of `later` over these.
    void merge(const PerPackage& later) {
        if (later.default_ != Choice{}) {
            *this = later;
        }
        for (const auto& [name, choice] : later.by_name_) {
            set(name, choice);
        }
    }

    [[nodiscard]] Choice of(const PackageName& name) const {
        const auto found = by_name_.find(name);
        return found == by_name_.end() ? default_ : found->second;
    }

private:
    Choice default_{};
    std::map<PackageName, Choice> by_name_;
};

/// When a pre-release may be chosen.
enum class Prereleases { IfNeeded, Allowed, Refused };

} // namespace rwheel::spec
