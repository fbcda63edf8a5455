#include "env/file_audit.h"

#include "base/files.h"
#include "base/format.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/thread_pool.h"

#include <algorithm>
#include <set>

namespace rwheel::env {
namespace {

struct AuditedFile {
    const Distribution* owner;
    wheel::RecordEntry row;
    std::optional<base::FileInfo> info;
    /// In the form of the row's own hash; empty if that cannot be checked.
    std::string found_hash;

    /// Some wheels carry a stale hash, which pip and uv copy. Only a file touched since they finished has an edit.
    [[nodiscard]] bool is_as_delivered() const {
        const auto record = base::file_info(owner->folder / "RECORD");
        return owner->installer() != "rwheel" && record && info->size == row.size &&
               info->modified_ns <= record->modified_ns;
    }

    void examine() {
        const base::Path path = owner->site() / base::to_path(row.path);
        info = base::file_info(path);
        const auto claim = base::split_once(row.hash, '=');
        if (info && info->kind == base::FileKind::File && claim && claim->first.starts_with("sha")) {
            const base::Digest digest = base::hash_file(path, claim->first);
            // Some build tools write hexadecimal or padded digests, against the specification.
            const bool same = claim->second.starts_with(digest.base64url()) || claim->second == digest.hex();
            found_hash = same ? row.hash : fmt::format("{}={}", claim->first, digest.base64url());
        }
    }
};

} // namespace

std::vector<FileDamage> audit_files(const Installed& installed) {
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
        if (file.info && !file.found_hash.empty() && file.found_hash == file.row.hash) {
            accounted_for.insert(file.row.path);
        }
    }
    std::vector<FileDamage> damage;
    for (const AuditedFile& file : files) {
        if (file.info && (file.found_hash.empty() || accounted_for.contains(file.row.path) || file.is_as_delivered())) {
            continue;
        }
        if (damage.empty() || damage.back().distribution != file.owner) {
            damage.push_back({file.owner});
        }
        (file.info ? damage.back().edited : damage.back().missing).push_back(file.row.path);
        damage.back().edit_is_shared = damage.back().edit_is_shared || (file.info && file.info->link_count > 1);
    }
    return damage;
}

} // namespace rwheel::env
