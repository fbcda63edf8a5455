#include "env/transaction/listed_files.h"

#include "env/packages/installed.h"
#include "env/packages/paths.h"

namespace rwheel::env {

std::vector<wheel::RecordEntry> listed_files(const base::Path& tree, std::string_view record,
                                             const Environment& environment) {
    const std::string site(record.substr(0, record.rfind('/') + 1));
    std::vector<wheel::RecordEntry> rows = recorded_files(tree / base::to_path(record));
    for (wheel::RecordEntry& row : rows) {
        row.path = locate_recorded(environment, site, row.path).value_or("");
    }
    std::erase_if(rows, [](const wheel::RecordEntry& row) { return row.path.empty(); });
    return rows;
}

} // namespace rwheel::env
