#pragma once

#include "spec/version.h"

#include <optional>
#include <string>
#include <vector>

namespace rwheel::spec {

/// Any set of versions that is a union of intervals. Pre-releases are members like any other.
class VersionSet {
public:
    /// A place between versions, where an interval starts or ends.
    struct Cut {
        /// Versions whose sort key is smaller lie below the cut.
        std::string key;
        /// The version by which people know the place: `<2.0` cuts below `2.0.dev0` but is shown by `2.0`.
        std::string label;
        bool above_label = false;

        static Cut below(const Version& version);
        static Cut above(const Version& version);
        bool operator==(const Cut& other) const noexcept { return key == other.key; }
    };

    /// The empty set.
    VersionSet() = default;
    static VersionSet all();
    /// That version alone, without the local versions that `==` would add.
    static VersionSet exactly(const Version& version);
    /// A missing cut leaves that side open.
    static VersionSet between(std::optional<Cut> low, std::optional<Cut> high);

    [[nodiscard]] bool empty() const noexcept { return !open_below_ && cuts_.empty(); }
    [[nodiscard]] bool contains(const Version& version) const;
    [[nodiscard]] bool is_subset_of(const VersionSet& other) const;
    [[nodiscard]] bool is_disjoint_from(const VersionSet& other) const;

    [[nodiscard]] VersionSet complement() const;
    [[nodiscard]] VersionSet intersection(const VersionSet& other) const;
    [[nodiscard]] VersionSet union_with(const VersionSet& other) const;
    [[nodiscard]] VersionSet without(const VersionSet& other) const;
    /// Everything from the set's lowest member upwards.
    [[nodiscard]] VersionSet from_lowest() const;
    /// Everything from its highest member downwards.
    [[nodiscard]] VersionSet up_to_highest() const;

    /// For people: `>=1.0,<2.0`, `==1.5`, `!=1.5`, or several of those joined by ` | `. Empty for all versions.
    [[nodiscard]] std::string to_string() const;
    bool operator==(const VersionSet&) const = default;

private:
    template <typename Keep>
    VersionSet combine(const VersionSet& other, Keep keep) const;
    template <typename Test>
    bool anywhere(const VersionSet& other, Test test) const;

    /// Membership starts as this and flips at each cut.
    bool open_below_ = false;
    std::vector<Cut> cuts_;
};

} // namespace rwheel::spec
