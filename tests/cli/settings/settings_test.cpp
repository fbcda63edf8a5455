#include "cli/options/flags.h"
#include "cli/settings/settings.h"
#include "support/catch.h"

using namespace rwheel::cli;

TEST_CASE("a flag outranks a variable, that a saved setting, and that another tool's") {
    const std::vector<Rank> order{Rank::Flag, Rank::Variable, Rank::Saved, Rank::Uv, Rank::Pip};
    for (std::size_t strongest = 0; strongest < order.size(); ++strongest) {
        Settings settings;
        for (std::size_t i = order.size(); i-- > strongest;) {
            settings.add(order[i], [i](const Option&) { return std::vector<Value>{{"earlier"}, {std::to_string(i)}}; });
        }
        CHECK(settings.text(flags::index_url) == std::to_string(strongest));
        CHECK(settings.all(flags::index_url).size() == 2 * (order.size() - strongest));
    }
}
