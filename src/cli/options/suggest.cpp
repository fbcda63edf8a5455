#include "cli/options/suggest.h"

#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

/// Insertions, removals, changes and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::vector<std::size_t>> cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
    for (std::size_t i = 0; i <= from.size(); ++i) {
        for (std::size_t j = 0; j <= to.size(); ++j) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
            cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
            }
        }
    }
    return cost[from.size()][to.size()];
}

std::string_view without_dashes(std::string_view word) {
    return word.substr(std::min(word.find_first_not_of('-'), word.size()));
}

} // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string_view>& candidates) {
    constexpr std::size_t longest_name = 60;
    const std::string word = base::to_lower(without_dashes(typed).substr(0, longest_name));
    std::string_view best;
    std::size_t least = word.size() / 3 + 1;
    for (const std::string_view candidate : candidates) {
        const std::string_view name = without_dashes(candidate);
        const std::size_t distance = edit_distance(word, name);
        const std::size_t score =
            word.size() >= 3 && name.starts_with(word) ? std::min<std::size_t>(distance, 1) : distance;
        if (score < least) {
            best = candidate;
            least = score;
        }
    }
    return best.empty() ? "" : fmt::format("did you mean `{}`?", best);
}

} // namespace rwheel::cli
