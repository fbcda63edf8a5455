#include "spec/version_set.h"

#include "base/text/format.h"

#include <algorithm>
#include <utility>

namespace rwheel::spec {
namespace {

using Cut = VersionSet::Cut;

bool is_below_every_version(const Cut& cut) {
    static const std::string least = Version::parse("0.dev0")->sort_key();
    return cut.key <= least;
}

/// Calls `visit(cut, in_left, in_right)` for each cut of either list, with the membership just above it, until that
/// returns true.
template <typename Visit>
bool sweep(const std::vector<Cut>& left, bool in_left, const std::vector<Cut>& right, bool in_right, Visit visit) {
    auto l = left.begin();
    auto r = right.begin();
    while (l != left.end() || r != right.end()) {
        const int order = l == left.end() ? 1 : r == right.end() ? -1 : l->key.compare(r->key);
        const Cut& cut = order <= 0 ? *l : *r;
        if (order <= 0) {
            in_left = !in_left;
            ++l;
        }
        if (order >= 0) {
            in_right = !in_right;
            ++r;
        }
        if (visit(cut, in_left, in_right)) {
            return true;
        }
    }
    return false;
}

bool enclose_one_label(const Cut& low, const Cut& high) {
    return low.label == high.label && !low.above_label && high.above_label;
}

/// How a wildcard's cut reads alone: the end of `==1.*` is "above 1.*".
std::string bound_text(const Cut& cut, std::string_view when_below, std::string_view when_above) {
    const bool plain = !cut.above_label && cut.label.ends_with(".*");
    return fmt::format("{}{}", cut.above_label ? when_above : when_below,
                       cut.label.substr(0, cut.label.size() - (plain ? 2 : 0)));
}

} // namespace

Cut Cut::below(const Version& version) {
    return {version.sort_key(), version.to_string(), false};
}

Cut Cut::above(const Version& version) {
    return {version.sort_key() + '\0', version.to_string(), true};
}

VersionSet VersionSet::all() {
    return VersionSet().complement();
}

VersionSet VersionSet::exactly(const Version& version) {
    return between(Cut::below(version), Cut::above(version));
}

VersionSet VersionSet::between(std::optional<Cut> low, std::optional<Cut> high) {
    VersionSet set;
    if (high && (is_below_every_version(*high) || (low && high->key <= low->key))) {
        return set;
    }
    set.open_below_ = !low || is_below_every_version(*low);
    if (!set.open_below_) {
        set.cuts_.push_back(std::move(*low));
    }
    if (high) {
        set.cuts_.push_back(std::move(*high));
    }
    return set;
}

template <typename Keep>
VersionSet VersionSet::combine(const VersionSet& other, Keep keep) const {
    VersionSet result;
    bool inside = result.open_below_ = keep(open_below_, other.open_below_);
    sweep(cuts_, open_below_, other.cuts_, other.open_below_, [&](const Cut& cut, bool left, bool right) {
        if (keep(left, right) != inside) {
            inside = !inside;
            result.cuts_.push_back(cut);
        }
        return false;
    });
    return result;
}

template <typename Test>
bool VersionSet::anywhere(const VersionSet& other, Test test) const {
    return test(open_below_, other.open_below_) ||
           sweep(cuts_, open_below_, other.cuts_, other.open_below_,
                 [&](const Cut&, bool left, bool right) { return test(left, right); });
}

bool VersionSet::contains(const Version& version) const {
    const auto flips = std::ranges::upper_bound(cuts_, version.sort_key(), {}, &Cut::key) - cuts_.begin();
    return open_below_ == (flips % 2 == 0);
}

bool VersionSet::is_subset_of(const VersionSet& other) const {
    return !anywhere(other, [](bool left, bool right) { return left && !right; });
}

bool VersionSet::is_disjoint_from(const VersionSet& other) const {
    return !anywhere(other, [](bool left, bool right) { return left && right; });
}

VersionSet VersionSet::complement() const {
    VersionSet result = *this;
    result.open_below_ = !open_below_;
    return result;
}

VersionSet VersionSet::intersection(const VersionSet& other) const {
    return combine(other, [](bool left, bool right) { return left && right; });
}

VersionSet VersionSet::union_with(const VersionSet& other) const {
    return combine(other, [](bool left, bool right) { return left || right; });
}

VersionSet VersionSet::without(const VersionSet& other) const {
    return combine(other, [](bool left, bool right) { return left && !right; });
}

VersionSet VersionSet::from_lowest() const {
    VersionSet result = *this;
    result.cuts_.resize(empty() || open_below_ ? 0 : 1);
    return result;
}

VersionSet VersionSet::up_to_highest() const {
    if (cuts_.empty()) {
        return *this;
    }
    const bool open_above = open_below_ == (cuts_.size() % 2 == 0);
    return open_above ? all() : between({}, cuts_.back());
}

std::string VersionSet::to_string() const {
    if (cuts_.empty()) {
        return open_below_ ? "" : "<0";
    }
    std::vector<std::string> intervals;
    std::vector<std::string> clauses;
    bool inside = open_below_;
    for (std::size_t i = 0; i < cuts_.size(); ++i) {
        const Cut& cut = cuts_[i];
        if (i + 1 < cuts_.size() && enclose_one_label(cut, cuts_[i + 1])) {
            (inside ? clauses : intervals).push_back((inside ? "!=" : "==") + cut.label);
            ++i;
            continue;
        }
        clauses.push_back(inside ? bound_text(cut, "<", "<=") : bound_text(cut, ">=", ">"));
        inside = !inside;
        if (!inside) {
            intervals.push_back(base::join(std::exchange(clauses, {}), ","));
        }
    }
    if (inside) {
        intervals.push_back(base::join(clauses, ","));
    }
    return base::join(intervals, " | ");
}

} // namespace rwheel::spec
