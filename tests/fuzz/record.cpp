#include "wheel/record.h"

#include "base/fs/path.h"
#include "base/text/text.h"
#include "fuzz.h"
#include "wheel/member_rules.h"

using namespace rwheel;

namespace {

void check_paths(const std::vector<wheel::RecordEntry>& rows) try {
    wheel::MemberRules rules(1);
    for (const wheel::RecordEntry& row : rows) {
        const std::string path = wheel::safe_member_path(row.path);
        rules.admit_file(path, row.size.value_or(0));
        require(base::is_within(base::absolute_path("/wheel/" + path), "/wheel"), "an admitted path stays inside");
    }
} catch (const base::Error& refusal) {
    require(refusal.message() == base::printable(refusal.message()), "a refusal is safe to print");
}

} // namespace

void check_input(std::string_view input) {
    if (const auto rows = wheel::parse_record(input)) {
        require(*wheel::parse_record(wheel::format_record(*rows)) == *rows, "the rows read back");
        check_paths(*rows);
    }
}
