#include "ops/shim/record.h"

#include "base/format_version.h"
#include "base/fs/files.h"
#include "base/os/process.h"
#include "base/os/system.h"

namespace rwheel::ops {
namespace {

constexpr std::int64_t format_version = 1;

} // namespace

std::optional<base::Json> read_shim_record(const base::Path& file) {
    if (!base::is_file(file)) {
        return std::nullopt;
    }
    auto record = base::Json::parse(base::read_text_file(file));
    if (!record) {
        throw record.error()
            .within(base::to_text(file))
            .with_hint("delete that file, and run `rwheel shim install` again");
    }
    base::require_known_format(file, (*record)["version"].integer(), format_version);
    return std::move(record).value();
}

void write_shim_record(const base::Path& file, base::Json record) {
    record.set("version", format_version);
    base::write_file_atomically(file, record.dump_indented() + "\n", base::Durability::Synced);
}

void place_this_program(const base::Path& path) {
    const base::Path program = base::current_executable();
    if (base::real_path(path.parent_path()) / path.filename() != program) {
        base::copy_file_atomically(program, path);
    }
}

std::string_view program_suffix() {
    return base::host_is_windows() ? ".exe" : "";
}

} // namespace rwheel::ops
