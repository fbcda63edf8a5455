#include "env/packages/file_audit.h"

#include "base/fs/file.h"
#include "base/fs/files.h"
#include "base/os/thread_pool.h"
#include "base/text/text.h"
#include "env/packages/paths.h"
#include "wheel/inflate.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <map>
#include <ranges>
#include <set>

namespace rwheel::env {
namespace {

struct AuditedFile {
    const Distribution* owner;
    wheel::RecordEntry row;
    std::optional<base::FileInfo> info;
    /// Nothing if that cannot be checked.
    std::optional<bool> has_its_hash;

    [[nodiscard]] base::Path path() const { return owner->site() / base::to_path(row.path); }

    void examine(bool is_known_intact) {
        info = base::file_info(path());
        if (info && info->kind == base::FileKind::File && row.hash.starts_with("sha")) {
            has_its_hash = is_known_intact || wheel::has_recorded_hash(path(), row.hash);
        }
    }
};

/// Scripts and manuals lie outside site-packages, and a copy of that folder has none. So do some vendors' libraries.
bool is_trimming(const std::string& path, const catalogue::Trimmings& trimmings) {
    if (path.starts_with("../")) {
        return !path.ends_with(".dll") && !path.ends_with(".so") && !base::contains(path, ".so.");
    }
    return catalogue::matches_any(trimmings.files, path) ||
           std::ranges::any_of(trimmings.folders,
                               [&](const std::string& it) { return base::contains(path, '/' + it + '/'); });
}

/// Whether it is a 64-bit ELF file that ends with its table of sections, as `strip` leaves one.
bool may_be_stripped(const AuditedFile& file) {
    std::array<char, 64> header{};
    if (!file.row.path.ends_with(".so") || base::File::open_to_read(file.path()).read_at(0, header) < header.size()) {
        return false;
    }
    const auto field = [&](std::size_t offset, std::size_t width) {
        std::uint64_t value = 0;
        std::memcpy(&value, &header[offset], width);
        return value;
    };
    return std::string_view(header.data(), 4) == "\177ELF" &&
           field(0x28, 8) + (field(0x3a, 2) * field(0x3c, 2)) == file.info->size;
}

/// Some of its recipes write no INSTALLER, which pip and uv always do.
bool is_condas(const Distribution& distribution) {
    const std::string installer = distribution.installer();
    const auto is_prefix = [](const base::Path& folder) { return base::is_directory(folder / "conda-meta"); };
    return installer == "conda" ||
           (installer.empty() &&
            std::ranges::any_of(base::folders_up_from(distribution.site()) | std::views::take(4), is_prefix));
}

/// Tells a file whose hash was stale in its wheel, or that a packager has stripped, from one that has changed since.
class Deliveries {
public:
    Deliveries(const State& state, const wheel::Store& store, bool is_packaged)
        : state_(state), store_(store), is_packaged_(is_packaged) {}

    bool is_as_delivered(const AuditedFile& file) {
        const bool has_its_size = file.info->size == file.row.size;
        // It writes its own paths into scripts and libraries, and leaves RECORD as the build made it.
        if (is_condas(*file.owner)) {
            return true;
        }
        if (file.owner->installer() != installer_name) {
            // A packager works on the files after their RECORD is written, and copies them in any order.
            const std::chrono::nanoseconds packaging = std::chrono::hours(is_packaged_ ? 1 : 0);
            const auto record = base::file_info(file.owner->folder / "RECORD");
            return record && file.info->modified_ns <= record->modified_ns + packaging.count() &&
                   (has_its_size || (is_packaged_ && may_be_stripped(file)));
        }
        if (!has_its_size) {
            return false;
        }
        // Time would not do for our own files: a power cut changes their content and leaves their time.
        const auto& wheel = wheel_of(*file.owner);
        return wheel && std::ranges::any_of(wheel->files, [&](const wheel::StoredFile& stored) {
                   return stored.hash.view() == file.row.hash &&
                          stored.crc == wheel::update_crc(0, base::read_file(file.path()));
               });
    }

private:
    const std::optional<wheel::StoredWheel>& wheel_of(const Distribution& distribution) {
        const auto [place, is_new] = wheels_.try_emplace(&distribution);
        const Provenance* known = state_.provenance_of(distribution.name(), distribution.version());
        if (is_new && known != nullptr && !known->sha256.empty()) {
            place->second = store_.find(known->sha256);
        }
        return place->second;
    }

    const State& state_;
    const wheel::Store& store_;
    bool is_packaged_;
    std::map<const Distribution*, std::optional<wheel::StoredWheel>> wheels_;
};

} // namespace

std::vector<FileDamage> audit_files(const Installed& installed, const State& state, const wheel::Store& store,
                                    const catalogue::Trimmings& trimmings, const std::set<spec::PackageName>& intact) {
    std::vector<AuditedFile> files;
    for (const Distribution& distribution : installed.distributions) {
        for (wheel::RecordEntry& row :
             distribution.inherited ? std::vector<wheel::RecordEntry>{} : distribution.files()) {
            // The shim writes pip's scripts, also where a packager has left them out.
            const bool is_shims =
                row.path.starts_with("../") && is_pip_script(row.path.substr(row.path.rfind('/') + 1));
            if (!row.path.ends_with(".pyc") && !is_shims) {
                files.push_back({&distribution, std::move(row)});
            }
        }
    }
    base::parallel_for(files.size(), [&](std::size_t i) { files[i].examine(intact.contains(files[i].owner->name())); });

    std::set<std::string_view> accounted_for;
    for (const AuditedFile& file : files) {
        if (file.has_its_hash == true) {
            accounted_for.insert(file.row.path);
        }
    }
    const auto is_trimmed = [&](const AuditedFile& it) { return !it.info && is_trimming(it.row.path, trimmings); };
    Deliveries deliveries(state, store, std::ranges::any_of(files, is_trimmed));
    std::vector<FileDamage> damage;
    for (const AuditedFile& file : files) {
        if (file.info && (!file.has_its_hash.has_value() || accounted_for.contains(file.row.path) ||
                          deliveries.is_as_delivered(file))) {
            continue;
        }
        if (damage.empty() || damage.back().distribution != file.owner) {
            damage.push_back({file.owner});
        }
        FileDamage& own = damage.back();
        (file.info ? own.edited : is_trimmed(file) ? own.trimmed : own.missing).push_back(file.row.path);
        own.edit_is_shared = own.edit_is_shared || (file.info && file.info->link_count > 2);
    }
    return damage;
}

} // namespace rwheel::env
