#include "base/fs/directory.h"

#include "base/error.h"
#include "base/os/support_win32.h"
#include "base/text/format.h"
#include "base/text/text.h"

// No handle is kept, as that would stop the folders above from being renamed.
namespace rwheel::base {
namespace {

std::wstring locate(const Path& folder, const std::string& name) {
    return win32::extended(folder / to_path(name));
}

bool is_device(std::string_view name) {
    const std::string lower = to_lower(name);
    const bool numbered = lower.size() == 4 && lower[3] >= '1' && lower[3] <= '9';
    return lower == "con" || lower == "prn" || lower == "aux" || lower == "nul" ||
           (numbered && (lower.starts_with("com") || lower.starts_with("lpt")));
}

/// An extended path could create most of these, but Python and Explorer could neither open nor remove them.
void require_usable(const std::string& name) {
    for (const std::string_view part : split(name, '/')) {
        std::string_view fault;
        if (part.find_first_of(R"(<>:"\|?*)") != std::string_view::npos) {
            fault = R"(has one of <>:"\|?*)";
        } else if (part != "." && (part.ends_with('.') || part.ends_with(' '))) {
            fault = "ends in a dot or a space";
        } else if (is_device(part)) {
            fault = "is reserved for a device";
        } else {
            continue;
        }
        throw bad_input(fmt::format("cannot create `{}` on Windows: the name `{}` {}", name, part, fault),
                        "choose a version that was made for Windows, or tell its authors");
    }
}

} // namespace

Directory::Directory(Path path) : path_(std::move(path)) {
    if (!base::is_directory(path_)) {
        SetLastError(ERROR_PATH_NOT_FOUND);
        win32::fail("open the folder", path_);
    }
}

Directory::Directory(const Directory& parent, const std::string& name)
    : Directory(name.empty() ? parent.path_ : parent.path_ / to_path(name)) {}

std::optional<FileInfo> Directory::info(const std::string& name) const {
    return win32::info_of(locate(path_, name), false);
}

void Directory::create_directory(const std::string& name) const {
    require_usable(name);
    const std::wstring folder = locate(path_, name);
    const auto create = [&] {
        return CreateDirectoryW(folder.c_str(), nullptr) || GetLastError() == ERROR_ALREADY_EXISTS;
    };
    if (name.empty() || create()) {
        return;
    }
    if (win32::is_absent()) {
        create_directory(std::string(parent_of(name)));
        if (create()) {
            return;
        }
    }
    win32::fail("create the folder", win32::without_prefix(folder));
}

File Directory::create_file(const std::string& name, FileMode mode) const {
    require_usable(name);
    return File::create(path_ / to_path(name), mode);
}

bool Directory::hard_link(const std::string& name, const Directory& to, const std::string& new_name) const {
    const std::wstring file = locate(path_, name);
    const std::wstring link = locate(to.path_, new_name);
    if (win32::retry({ERROR_SHARING_VIOLATION}, [&] { return CreateHardLinkW(link.c_str(), file.c_str(), nullptr); })) {
        return true;
    }
    // Another drive, a file with 1,023 names already, exFAT, OneDrive and network shares each refuse in their own way.
    if (win32::is_absent() || GetLastError() == ERROR_ALREADY_EXISTS) {
        win32::fail("link", win32::without_prefix(link));
    }
    return false;
}

bool Directory::clone(const std::string& /*name*/, const Directory& /*to*/, const std::string& /*new_name*/) const {
    // Where the file system shares blocks, as a Dev Drive does, an ordinary copy does so by itself.
    return false;
}

} // namespace rwheel::base
