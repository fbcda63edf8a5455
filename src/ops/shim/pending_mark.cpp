#include "ops/shim/pending_mark.h"

#include "base/error.h"
#include "base/fs/files.h"
#include "base/text/json.h"
#include "base/text/secrets.h"

namespace rwheel::ops {

bool PendingMark::exists() const {
    return base::exists(file_);
}

void PendingMark::set() const {
    // It must outlast a power cut that the change does.
    if (!exists()) {
        base::write_file_atomically(file_, "[]", base::Durability::Synced);
    }
}

void PendingMark::tell(base::Reporter& reporter) const {
    const base::Json kept = base::read_json_or_null(file_);
    for (const base::Json& it : kept.items()) {
        it["warning"].boolean() ? reporter.warning(it["text"].text()) : reporter.note(it["text"].text());
    }
    if (!kept.items().empty()) {
        base::write_file_atomically(file_, "[]");
    }
}

void PendingMark::remove_if_empty() const {
    if (base::read_json_or_null(file_).items().empty()) {
        base::remove_file(file_);
    }
}

void PendingMark::keep(std::string_view text, bool is_warning) {
    const std::scoped_lock guard(mutex_);
    base::try_on_disk([&] {
        base::Json::Array kept = base::read_json_or_null(file_).items();
        kept.emplace_back(base::Json::Object{{"text", base::redacted(text)}, {"warning", is_warning}});
        base::write_file_atomically(file_, base::Json(std::move(kept)).dump());
    });
}

} // namespace rwheel::ops
