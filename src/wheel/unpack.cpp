#include "wheel/unpack.h"

#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/filename.h"
#include "spec/metadata.h"
#include "wheel/dist_info.h"
#include "wheel/extract.h"
#include "wheel/member_rules.h"
#include "wheel/record.h"

#include <algorithm>

namespace rwheel::wheel {
namespace {

std::optional<std::string> read_dist_info_file(const StoredWheel& wheel, std::string_view name) {
    const auto* file = wheel.find(fmt::format("{}/{}", wheel.dist_info, name));
    return file != nullptr ? std::optional(base::read_file(wheel.root / base::to_path(file->path))) : std::nullopt;
}

/// Whether the folder is `NAME-VERSION.dist-info`, however NAME is spelled. Old tools left its `-` as they were.
bool is_folder_of(std::string_view dist_info, const spec::PackageName& name) {
    const std::string stem = fmt::format("{}-", dist_info.substr(0, dist_info.rfind('.')));
    return spec::find_name_end(stem, name) != std::string_view::npos;
}

void read_identity(StoredWheel& wheel) {
    const auto metadata = *spec::CoreMetadata::parse_identity(read_dist_info_file(wheel, "METADATA").value_or(""));
    wheel.name = metadata.name.to_string();
    wheel.version = metadata.version.to_string();
    // Under another project's name, the folder would take the place of that project's record.
    if (!is_folder_of(wheel.dist_info, metadata.name)) {
        throw unsafe_archive(fmt::format("the metadata of {} lies in `{}`", wheel.name, wheel.dist_info));
    }
}

void check_format_version(const StoredWheel& wheel) {
    const auto text = read_dist_info_file(wheel, "WHEEL");
    if (!text) {
        throw damaged_archive(fmt::format("`{}` has no WHEEL file", wheel.dist_info));
    }
    const auto version = spec::Version::parse(spec::Headers::parse(*text).first("Wheel-Version"));
    if (version && version->release_at(0) > 1) {
        throw base::bad_input(fmt::format("it has version {} of the wheel format, which is not supported", *version),
                              "upgrade rwheel, or choose an older version of the package");
    }
}

std::string safe_record_path(const std::string& path) {
    try {
        return safe_member_path(base::replace_all(path, "\\", "/"));
    } catch (const base::Error&) {
        throw unsafe_archive(fmt::format("its RECORD lists `{}`, which is outside the wheel", path));
    }
}

/// The archive's CRCs have vouched for the content already, so RECORD's hashes are taken on trust where they fit.
void fill_hashes(StoredWheel& wheel) {
    const auto record = parse_record(read_dist_info_file(wheel, "RECORD").value_or("")).value();
    for (const RecordEntry& row : record) {
        const auto path = safe_record_path(row.path);
        const auto file = std::ranges::lower_bound(wheel.files, path, {}, &StoredFile::path);
        if (file != wheel.files.end() && file->path == path && row.size == file->size) {
            file->hash = RecordHash(row.hash);
        }
    }
    for (auto& file : wheel.files) {
        if (file.hash.empty()) {
            file.hash = RecordHash(record_hash(base::hash_file(wheel.root / base::to_path(file.path))));
        }
    }
}

std::string dist_info_among(const std::vector<ZipMember>& members) {
    return std::string(base::split(metadata_member(members).name, '/').front());
}

StoredWheel described(StoredWheel wheel) {
    read_identity(wheel);
    check_format_version(wheel);
    fill_hashes(wheel);
    return wheel;
}

} // namespace

StoredWheel unpack_wheel(ByteSource& source, const base::Path& root) {
    auto reader = std::make_unique<ZipReader>(source);
    auto members = reader->members();
    StoredWheel wheel{.root = root, .dist_info = dist_info_among(members)};
    wheel.files = extract_all(source, std::move(reader), std::move(members), root);
    return described(std::move(wheel));
}

std::optional<StoredWheel> assemble_wheel(ByteSource& source, const UnpackedCopy& copy, const base::Path& root) {
    ZipReader reader(source);
    auto members = reader.members();
    const std::string dist_info = dist_info_among(members);
    auto files = assemble_all(source, reader, std::move(members), dist_info, copy, root);
    if (!files) {
        return std::nullopt;
    }
    return described({.root = root, .dist_info = dist_info, .files = std::move(*files)});
}

} // namespace rwheel::wheel
