#pragma once

#include "base/fs/path.h"

#include <string>
#include <vector>

namespace rwheel::index {

/// The certificates in the files of these folders, each once, as one PEM text. OpenSSL would read only files that are
/// named by their hashes, and Windows none. What cannot be read is passed over.
std::string certificates_in(const std::vector<base::Path>& folders);

} // namespace rwheel::index
