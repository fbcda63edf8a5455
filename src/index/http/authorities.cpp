#include "index/http/authorities.h"

#include "base/error.h"
#include "base/fs/files.h"
#include "base/text/format.h"
#include "index/limits.h"

#include <set>

namespace rwheel::index {
namespace {

void add_certificates(const base::Path& file, std::set<std::string>& all) {
    constexpr std::string_view first_line = "-----BEGIN CERTIFICATE-----";
    constexpr std::string_view last_line = "-----END CERTIFICATE-----";
    const auto info = base::file_info(file);
    const std::string text =
        info && info->kind == base::FileKind::File && info->size < 16 * mib ? base::read_file(file) : "";
    for (std::size_t end = text.find(last_line); end != std::string::npos; end = text.find(last_line, end + 1)) {
        if (const std::size_t begin = text.rfind(first_line, end); begin != std::string::npos) {
            all.insert(text.substr(begin, end + last_line.size() - begin) + '\n');
        }
    }
}

} // namespace

std::string certificates_in(const std::vector<base::Path>& folders) {
    std::set<std::string> all;
    for (const base::Path& folder : folders) {
        base::try_on_disk([&] {
            for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
                base::try_on_disk([&] { add_certificates(folder / base::to_path(entry.name), all); });
            }
        });
    }
    return base::join(all, "");
}

} // namespace rwheel::index
