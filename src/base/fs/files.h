#pragma once

#include "base/fs/path.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

/// File work by path. "Absent" is an answer; every other failure throws a disk error that names the path.
namespace rwheel::base {

enum class FileKind { File, Directory, Symlink, Other };
enum class FileMode { Plain, Executable };
/// Whether a write must survive a power cut, or only the death of this process.
enum class Durability { Cached, Synced };

struct FileInfo {
    FileKind kind = FileKind::Other;
    FileMode mode = FileMode::Plain;
    std::uint64_t size = 0;
    std::int64_t modified_ns = 0; ///< Since 1970.
    std::uint64_t device = 0;     ///< Equal for files on one file system.
    std::uint64_t link_count = 0;
    std::uint32_t permissions = 0; ///< As chmod takes them. Windows knows only whether a file is read-only.
    std::pair<std::uint32_t, std::uint32_t> owner; ///< User and group; zero on Windows.
};

struct DirectoryEntry {
    std::string name;
    FileKind kind;
};

struct DiskSpace {
    Path mount_point;
    std::uint64_t available = 0;
};

/// Follows symbolic links.
std::optional<FileInfo> file_info(const Path& path);
/// Describes a symbolic link itself.
std::optional<FileInfo> entry_info(const Path& path);
bool exists(const Path& path);
bool is_file(const Path& path);
bool is_directory(const Path& path);
/// With every symbolic link resolved, as far as the path exists.
Path real_path(const Path& path);
/// What a symbolic link says, which may be relative.
Path link_target(const Path& link);

/// Sorted by name; empty if the folder is absent.
std::vector<DirectoryEntry> list_directory(const Path& folder);
/// Everything below `folder` but folders, as sorted relative paths with `/`. Links are listed, not followed.
std::vector<std::string> list_files_below(const Path& folder);

std::string read_file(const Path& path);
std::optional<std::string> read_file_if_present(const Path& path);
/// A file that a person wrote, as UTF-8 (see `decode_text`).
std::string read_text_file(const Path& path);
/// Creates missing parent folders, and never writes through an existing hard link.
void write_file(const Path& path, std::string_view content, FileMode mode = FileMode::Plain);
/// As `write_file`, but readers see the old content or all of the new.
void write_file_atomically(const Path& path, std::string_view content, Durability durability = Durability::Cached);
/// As a shell's `>` does, so that it reaches a pipe, or a caller who has the file open already.
void write_through(const Path& path, std::string_view content);
/// Keeps the mode and the time. `to` must be absent.
void copy_file(const Path& from, const Path& to);
/// As `copy_file`, but it replaces `to` in one step, and creates missing parent folders.
void copy_file_atomically(const Path& from, const Path& to);
void set_modified_time(const Path& path, std::int64_t modified_ns);

void create_directories(const Path& folder);
void create_symlink(const Path& target, const Path& link);
/// Replaces a file at `to`.
void rename(const Path& from, const Path& to);
/// False, with nothing changed, if `to` is a folder with something in it.
bool rename_directory_if_vacant(const Path& from, const Path& to);
/// Renames a file or folder, and creates missing parent folders. What cannot be renamed, as while a virus scanner
/// reads it, goes file by file and if need be as a copy, so `to` does not appear in one step.
void move_tree(const Path& from, const Path& to);
/// False if it was absent.
bool remove_file(const Path& path);
/// False if it was absent or has something in it.
bool remove_directory_if_empty(const Path& folder);
/// Removes a file, a link or a whole folder, if present.
void remove_tree(const Path& path);
/// False if some of it must stay, as a loaded DLL must on Windows.
bool try_remove_tree(const Path& path);
/// Makes the folder's list of names survive a power cut.
void sync_directory(const Path& folder);

/// Of the file system that holds `path`, or would hold it once created.
DiskSpace disk_space(const Path& path);
/// Throws, naming the file system and both amounts, unless `bytes` fit at `path`. `purpose` reads "unpacking torch".
void require_space(const Path& path, std::uint64_t bytes, std::string_view purpose);

} // namespace rwheel::base
