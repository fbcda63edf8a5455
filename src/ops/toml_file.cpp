#include "ops/toml_file.h"

#include "base/fs/files.h"
#include "spec/toml.h"

namespace rwheel::ops {
namespace {

base::Path of_allowed_size(const base::Path& file) {
    spec::check_toml_size(base::file_info(file).value_or(base::FileInfo()).size, base::to_text(file));
    return file;
}

} // namespace

std::string read_toml_text(const base::Path& file) {
    return base::read_text_file(of_allowed_size(file));
}

std::string read_toml_bytes(const base::Path& file) {
    return base::read_file(of_allowed_size(file));
}

} // namespace rwheel::ops
