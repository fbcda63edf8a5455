#pragma once

#include "base/fs/path.h"
#include "base/fs/temp_directory.h"

#include <optional>
#include <string_view>

namespace rwheel::test {

/// A path in the checkout, such as "fixtures/hardware".
base::Path source_path(std::string_view relative);

/// A path in the outside test data, `../shared`. Without that folder the test should return: this has then warned
/// that it is skipped.
std::optional<base::Path> shared_path(std::string_view relative);

base::TempDirectory scratch_directory();

} // namespace rwheel::test
