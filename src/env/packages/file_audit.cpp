#include "env/packages/file_audit.h"

#include "base/fs/files.h"
#include "base/os/thread_pool.h"
#include "wheel/inflate.h"

#include <algorithm>
#include <map>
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

    void examine() {
        info = base::file_info(path());
        if (info && info->kind == base::FileKind::File && row.hash.starts_with("sha")) {
            has_its_hash = wheel::has_recorded_hash(path(), row.hash);
        }
    }
};

/// Tells a file whose hash was stale in its wheel from one that has changed since.
class Deliveries {
public:
    Deliveries(const State& state, const wheel::Store& store) : state_(state), store_(store) {}

    bool is_as_delivered(const AuditedFile& file) {
        if (file.info->size != file.row.size) {
            return false;
        }
        if (file.owner->installer() != installer_name) {
            const auto record = base::file_info(file.owner->folder / "RECORD");
            return record && file.info->modified_ns <= record->modified_ns;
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
    std::map<const Distribution*, std::optional<wheel::StoredWheel>> wheels_;
};

} // namespace

std::vector<FileDamage> audit_files(const Installed& installed, const State& state, const wheel::Store& store) {
    std::vector<AuditedFile> files;
    for (const Distribution& distribution : installed.distributions) {
        for (wheel::RecordEntry& row :
             distribution.inherited ? std::vector<wheel::RecordEntry>{} : distribution.files()) {
            if (!row.path.ends_with(".pyc")) {
                files.push_back({&distribution, std::move(row)});
            }
        }
    }
    base::parallel_for(files.size(), [&](std::size_t i) { files[i].examine(); });

    std::set<std::string_view> accounted_for;
    for (const AuditedFile& file : files) {
        if (file.has_its_hash == true) {
            accounted_for.insert(file.row.path);
        }
    }
    Deliveries deliveries(state, store);
    std::vector<FileDamage> damage;
    for (const AuditedFile& file : files) {
        if (file.info && (!file.has_its_hash.has_value() || accounted_for.contains(file.row.path) ||
                          deliveries.is_as_delivered(file))) {
            continue;
        }
        if (damage.empty() || damage.back().distribution != file.owner) {
            damage.push_back({file.owner});
        }
        (file.info ? damage.back().edited : damage.back().missing).push_back(file.row.path);
        damage.back().edit_is_shared = damage.back().edit_is_shared || (file.info && file.info->link_count > 2);
    }
    return damage;
}

} // namespace rwheel::env
