#pragma once

#include "base/fs/path.h"

#include <string>
#include <string_view>

namespace rwheel::base {

/// 16 random hexadecimal digits, for names that no other process will pick.
std::string unique_token();

/// A new folder in `parent`, removed with its content at the end unless it has been renamed away.
class TempDirectory {
public:
    TempDirectory(const Path& parent, std::string_view prefix);
    TempDirectory(TempDirectory&& other) noexcept;
    TempDirectory& operator=(TempDirectory&&) = delete;
    ~TempDirectory();

    [[nodiscard]] const Path& path() const noexcept { return path_; }

private:
    Path path_;
};

} // namespace rwheel::base
