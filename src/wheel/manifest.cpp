#include "wheel/manifest.h"

#include "base/os/system.h"
#include "wheel/packed.h"

namespace rwheel::wheel {

void write_manifest(const base::Path& entry, const StoredWheel& wheel) {
    PackedWriter out;
    out.text(base::boot_id());
    out.signed_number(base::unix_time());
    out.text(wheel.dist_info);
    out.text(wheel.name);
    out.text(wheel.version);
    out.number(wheel.files.size());
    for (const auto& file : wheel.files) {
        out.text(file.path);
        out.text(file.hash.view());
        out.number(file.size);
        out.signed_number(file.modified_ns);
        out.number(file.mode == base::FileMode::Executable ? 1 : 0);
        out.number(file.crc);
    }
    base::write_file(entry / "manifest", std::move(out).finish());
}

std::optional<Manifest> read_manifest(const base::Path& entry) {
    const auto bytes = base::read_file_if_present(entry / "manifest").value_or("");
    auto in = PackedReader::open(bytes);
    if (!in) {
        return std::nullopt;
    }
    Manifest manifest;
    manifest.boot_id = in->text();
    manifest.written_at = in->signed_number();
    manifest.wheel.dist_info = in->text();
    manifest.wheel.name = in->text();
    manifest.wheel.version = in->text();
    manifest.wheel.files.resize(in->count());
    for (auto& file : manifest.wheel.files) {
        file.path = in->text();
        file.hash = RecordHash(in->text());
        file.size = in->number();
        file.modified_ns = in->signed_number();
        file.mode = in->number() != 0 ? base::FileMode::Executable : base::FileMode::Plain;
        file.crc = static_cast<std::uint32_t>(in->number());
    }
    return manifest;
}

} // namespace rwheel::wheel
