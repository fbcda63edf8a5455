#pragma once

#include "wheel/stored_wheel.h"
#include "wheel/zip_reader.h"

#include <string>
#include <string_view>
#include <vector>

/// What a wheel says of itself, and whether that agrees with its file name.
namespace rwheel::wheel {

/// The METADATA file in the wheel's `.dist-info` folder, of which there must be exactly one.
const ZipMember& metadata_member(const std::vector<ZipMember>& members);

/// Its METADATA without the description.
std::string metadata_fields(const StoredWheel& wheel);

/// Either side may leave out the local label of the version.
bool names_release(std::string_view filename, std::string_view name, std::string_view version, Agreement agreement);
/// Throws unless `filename` names this release.
void check_identity(std::string_view filename, std::string_view name, std::string_view version, Agreement agreement);

} // namespace rwheel::wheel
