#pragma once

#include <string>
#include <vector>

namespace rwheel::cli {

using Row = std::vector<std::string>;

/// `rows` in columns below `headings` and a rule, as `pip list` has them. A column that is empty in every row is left
/// out, and without rows there is no text at all.
std::string table(const Row& headings, const std::vector<Row>& rows);

} // namespace rwheel::cli
