#include "cli/output/table.h"

#include "base/text/format.h"

#include <algorithm>

namespace rwheel::cli {

std::string table(const Row& headings, const std::vector<Row>& rows) {
    if (rows.empty()) {
        return "";
    }
    std::vector<std::string> lines(rows.size() + 2);
    for (std::size_t column = 0; column < headings.size(); ++column) {
        std::size_t width = 0;
        for (const Row& row : rows) {
            width = std::max(width, row[column].size());
        }
        if (width == 0) {
            continue;
        }
        width = std::max(width, headings[column].size());
        lines[0] += fmt::format("{:<{}} ", headings[column], width);
        lines[1] += std::string(width, '-') + " ";
        for (std::size_t i = 0; i < rows.size(); ++i) {
            lines[i + 2] += fmt::format("{:<{}} ", rows[i][column], width);
        }
    }
    std::string text;
    for (const std::string& line : lines) {
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
}

} // namespace rwheel::cli
