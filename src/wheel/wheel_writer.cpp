#include "wheel/wheel_writer.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "wheel/record.h"

#include <zip.h>

#include <algorithm>
#include <ctime>
#include <memory>
#include <utility>

namespace rwheel::wheel {
namespace {

NewFile record_of(const std::vector<NewFile>& files) {
    std::string path;
    std::vector<RecordEntry> rows;
    for (const auto& file : files) {
        rows.push_back(RecordEntry::of(file.path, file.content));
        const auto parts = base::split_once(file.path, '/');
        if (parts && parts->first.ends_with(".dist-info") && parts->second == "METADATA") {
            path = fmt::format("{}/RECORD", parts->first);
        }
    }
    if (path.empty()) {
        throw base::bad_input("a wheel needs a .dist-info folder with a METADATA file");
    }
    rows.push_back({.path = path});
    return {path, format_record(rows)};
}

/// ZIP keeps local times, so this is the same date in every time zone.
std::time_t fixed_time() {
    std::tm date{};
    date.tm_year = 2000 - 1900;
    date.tm_mday = 1;
    date.tm_isdst = -1;
    return std::mktime(&date);
}

bool add_member(zip_t* zip, const NewFile& file) {
    auto* content = zip_source_buffer(zip, file.content.data(), file.content.size(), 0);
    const auto added = content != nullptr ? zip_file_add(zip, file.path.c_str(), content, ZIP_FL_ENC_UTF_8) : -1;
    if (added < 0) {
        zip_source_free(content);
        return false;
    }
    const auto index = static_cast<zip_uint64_t>(added);
    const zip_uint32_t mode = file.mode == base::FileMode::Executable ? 0100755 : 0100644;
    return zip_file_set_external_attributes(zip, index, 0, ZIP_OPSYS_UNIX, mode << 16) == 0 &&
           zip_file_set_mtime(zip, index, fixed_time(), 0) == 0;
}

std::string zip_in_memory(const std::vector<NewFile>& files) {
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    auto* zip = memory ? zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr) : nullptr;
    if (zip == nullptr) {
        throw std::bad_alloc();
    }
    zip_source_keep(memory.get());
    if (!std::ranges::all_of(files, [&](const NewFile& file) { return add_member(zip, file); }) ||
        zip_close(zip) != 0) {
        const std::string reason = zip_strerror(zip);
        zip_discard(zip);
        throw base::bad_input(fmt::format("cannot make a wheel: {}", reason));
    }

    zip_stat_t stat;
    if (zip_source_stat(memory.get(), &stat) != 0 || zip_source_open(memory.get()) != 0) {
        throw std::bad_alloc();
    }
    std::string bytes(stat.size, '\0');
    const auto count = zip_source_read(memory.get(), bytes.data(), bytes.size());
    zip_source_close(memory.get());
    if (std::cmp_not_equal(count, bytes.size())) {
        throw std::bad_alloc();
    }
    return bytes;
}

} // namespace

void write_wheel(const base::Path& path, std::vector<NewFile> files) {
    std::ranges::sort(files, {}, &NewFile::path);
    files.push_back(record_of(files));
    base::write_file_atomically(path, zip_in_memory(files));
}

} // namespace rwheel::wheel
