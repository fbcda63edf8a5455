#include "index/page_packing.h"

#include "wheel/packed.h"

namespace rwheel::index {
namespace {

/// Writes whether a member is set, and returns that.
bool flag(wheel::PackedWriter& out, bool set) {
    out.number(set ? 1 : 0);
    return set;
}

void pack_file(wheel::PackedWriter& out, const File& file) {
    out.text(file.filename);
    out.text(file.url);
    out.number(file.hashes.size());
    for (const auto& hash : file.hashes) {
        out.hash(hash);
    }
    if (flag(out, file.size.has_value())) {
        out.number(*file.size);
    }
    if (flag(out, file.upload_time.has_value())) {
        out.signed_number(*file.upload_time);
    }
    out.text(file.requires_python);
    if (flag(out, file.yanked.has_value())) {
        out.text(*file.yanked);
    }
    flag(out, file.has_metadata_file);
    if (flag(out, file.metadata_hash.has_value())) {
        out.hash(*file.metadata_hash);
    }
}

void unpack_file(wheel::PackedReader& in, File& file) {
    file.filename = in.text();
    file.url = in.text();
    file.hashes.resize(in.count());
    for (auto& hash : file.hashes) {
        hash = in.hash();
    }
    if (in.number() != 0) {
        file.size = in.number();
    }
    if (in.number() != 0) {
        file.upload_time = in.signed_number();
    }
    file.requires_python = in.text();
    if (in.number() != 0) {
        file.yanked = in.text();
    }
    file.has_metadata_file = in.number() != 0;
    if (in.number() != 0) {
        file.metadata_hash = in.hash();
    }
}

} // namespace

std::string pack_page(const Page& page) {
    wheel::PackedWriter out;
    out.number(static_cast<std::uint64_t>(page.status));
    out.text(page.notice);
    out.number(page.files.size());
    for (const auto& file : page.files) {
        pack_file(out, file);
    }
    return std::move(out).finish();
}

Page unpack_page(std::string_view bytes) {
    auto in = wheel::PackedReader::open(bytes).value();
    Page page{.status = static_cast<PageStatus>(in.number()), .notice = std::string(in.text())};
    page.files.resize(in.count());
    for (auto& file : page.files) {
        unpack_file(in, file);
    }
    return page;
}

} // namespace rwheel::index
