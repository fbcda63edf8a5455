#include "base/fs/files.h"

#include "base/fs/file.h"
#include "base/fs/temp_directory.h"
#include "base/text/format.h"
#include "base/text/text.h"

#include <algorithm>
#include <fstream>

namespace rwheel::base {
namespace {

bool has_kind(const Path& path, FileKind kind) {
    const auto info = file_info(path);
    return info && info->kind == kind;
}

void collect_files(const Path& folder, const std::string& prefix, std::vector<std::string>& files) {
    for (const DirectoryEntry& entry : list_directory(folder)) {
        if (entry.kind == FileKind::Directory) {
            collect_files(folder / to_path(entry.name), prefix + entry.name + '/', files);
        } else {
            files.push_back(prefix + entry.name);
        }
    }
}

template <typename Write>
void replace_with_draft(const Path& path, const Write& write) {
    base::create_directories(path.parent_path());
    const Path draft = Path(path) += to_path(fmt::format(".{}.tmp", unique_token()));
    try {
        write(draft);
        base::rename(draft, path);
    } catch (const Error&) {
        remove_file(draft);
        throw;
    }
}

} // namespace

bool exists(const Path& path) {
    return file_info(path).has_value();
}

bool is_file(const Path& path) {
    return has_kind(path, FileKind::File);
}

bool is_directory(const Path& path) {
    return has_kind(path, FileKind::Directory);
}

Path link_target(const Path& link) {
    std::error_code failure;
    const Path target = std::filesystem::read_symlink(link, failure);
    // MinGW's library reads none.
    return failure ? real_path(link) : target;
}

std::vector<std::string> list_files_below(const Path& folder) {
    std::vector<std::string> files;
    collect_files(folder, "", files);
    std::ranges::sort(files);
    return files;
}

std::string read_file(const Path& path) {
    auto content = read_file_if_present(path);
    if (!content) {
        throw disk_error(fmt::format("cannot read `{}`: there is no such file", to_text(path)), "check the path");
    }
    return std::move(*content);
}

std::string read_text_file(const Path& path) {
    auto text = decode_text(read_file(path));
    if (!text) {
        throw text.error().within(to_text(path));
    }
    return std::move(text).value();
}

void write_file(const Path& path, std::string_view content, FileMode mode) {
    if (!remove_file(path)) {
        base::create_directories(path.parent_path());
    }
    File::create(path, mode).write_at(0, content);
}

void copy_file_atomically(const Path& from, const Path& to) {
    replace_with_draft(to, [&](const Path& draft) { base::copy_file(from, draft); });
}

void write_through(const Path& path, std::string_view content) {
    std::ofstream file(path, std::ios::binary);
    if (!(file << content << std::flush)) {
        throw disk_error(fmt::format("cannot write `{}`", to_text(path)),
                         "check that its folder exists, has room and may be written to");
    }
}

void write_file_atomically(const Path& path, std::string_view content, Durability durability) {
    replace_with_draft(path, [&](const Path& draft) {
        const File file = File::create(draft);
        file.write_at(0, content);
        if (durability == Durability::Synced) {
            file.sync();
        }
    });
    if (durability == Durability::Synced) {
        sync_directory(absolute_path(path).parent_path());
    }
}

void move_tree(const Path& from, const Path& to) {
    base::create_directories(to.parent_path());
    try {
        base::rename(from, to);
        return;
    } catch (const Error&) {
        if (!entry_info(from)) {
            throw;
        }
    }
    if (entry_info(from)->kind == FileKind::Directory) {
        base::create_directories(to);
        for (const DirectoryEntry& entry : list_directory(from)) {
            move_tree(from / to_path(entry.name), to / to_path(entry.name));
        }
    } else {
        remove_file(to);
        base::copy_file(from, to);
    }
    try_remove_tree(from);
}

bool try_remove_tree(const Path& path) try {
    remove_tree(path);
    return true;
} catch (const Error&) {
    return false;
}

void require_space(const Path& path, std::uint64_t bytes, std::string_view purpose) {
    const DiskSpace space = disk_space(path);
    if (bytes <= space.available) {
        return;
    }
    throw disk_error(fmt::format("not enough space on the file system at `{}`: {} needs {} in `{}`, and {} is free",
                                 to_text(space.mount_point), purpose, format_bytes(bytes), to_text(path),
                                 format_bytes(space.available)),
                     "free some space there (`rwheel cache prune` may help), or use a folder on another disk");
}

} // namespace rwheel::base
