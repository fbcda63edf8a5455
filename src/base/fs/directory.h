#pragma once

#include "base/fs/file.h"

#include <optional>
#include <string>

namespace rwheel::base {

/// An open folder, for work on thousands of files below it without walking its own path each time.
/// Names are relative, UTF-8, with `/`. All of it may be called from several threads at once.
class Directory {
public:
    explicit Directory(Path path);
    /// An empty name is `parent` itself.
    Directory(const Directory& parent, const std::string& name);

    [[nodiscard]] const Path& path() const noexcept { return path_; }
    /// Does not follow a symbolic link.
    [[nodiscard]] std::optional<FileInfo> info(const std::string& name) const;
    /// With any missing parents; it may exist already.
    void create_directory(const std::string& name) const;
    /// Fails if the file exists.
    [[nodiscard]] File create_file(const std::string& name, FileMode mode) const;

    /// These return false where the file system cannot do it, and then leave nothing behind.
    [[nodiscard]] bool hard_link(const std::string& name, const Directory& to, const std::string& new_name) const;
    [[nodiscard]] bool clone(const std::string& name, const Directory& to, const std::string& new_name) const;

private:
    [[nodiscard]] std::string describe(const std::string& name) const;

    Path path_;
    Handle handle_;
};

} // namespace rwheel::base
