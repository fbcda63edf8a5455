#include "wheel/dist_info.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "spec/filename.h"
#include "spec/metadata.h"
#include "wheel/member_rules.h"

namespace rwheel::wheel {
namespace {

bool same_release(const spec::Version& left, const spec::Version& right) {
    const bool both_local = !left.local().empty() && !right.local().empty();
    return both_local ? left == right : left.without_local() == right.without_local();
}

} // namespace

const ZipMember& metadata_member(const std::vector<ZipMember>& members) {
    std::string_view folder;
    const ZipMember* metadata = nullptr;
    for (const auto& member : members) {
        const auto parts = base::split_once(member.name, '/');
        if (!parts || !parts->first.ends_with(".dist-info")) {
            continue;
        }
        if (!folder.empty() && folder != parts->first) {
            throw unsafe_archive(fmt::format("it has two .dist-info folders, `{}` and `{}`", folder, parts->first));
        }
        folder = parts->first;
        if (parts->second == "METADATA") {
            metadata = &member;
        }
    }
    if (metadata == nullptr) {
        throw damaged_archive("it has no .dist-info folder with a METADATA file");
    }
    return *metadata;
}

std::string metadata_fields(const StoredWheel& wheel) {
    return spec::Headers::without_body(base::read_file(wheel.root / base::to_path(wheel.dist_info) / "METADATA"));
}

bool names_release(std::string_view filename, std::string_view name, std::string_view version, Agreement agreement) {
    // Nearly always both are spelled alike, and nothing needs parsing.
    const auto fields = base::split(filename, '-');
    if (fields.size() >= 5 && fields[1] == version && spec::normalize_name(fields[0]) == name) {
        return true;
    }
    const auto claimed = spec::WheelFilename::parse(filename);
    const auto actual = spec::Version::parse(version);
    return claimed && actual && claimed->name.is(spec::normalize_name(name)) &&
           (agreement == Agreement::NameOnly || same_release(claimed->version, *actual));
}

void check_identity(std::string_view filename, std::string_view name, std::string_view version, Agreement agreement) {
    if (!names_release(filename, name, version, agreement)) {
        const auto claimed = spec::WheelFilename::parse(filename).value();
        throw base::bad_input(
            fmt::format("the file name says {} {}, but the metadata inside says {} {}", claimed.name, claimed.version,
                        base::printable(name), base::printable(version)),
            "if the file was renamed, give it its name back; UV_SKIP_WHEEL_FILENAME_CHECK=1 allows a wrong version");
    }
}

} // namespace rwheel::wheel
