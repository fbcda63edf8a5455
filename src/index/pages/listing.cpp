#include "index/pages/listing.h"

#include "base/os/system.h"
#include "base/text/secrets.h"
#include "base/text/url_text.h"
#include "spec/filename.h"
#include "wheel/packed.h"

#include <algorithm>
#include <span>

namespace rwheel::index {
namespace {

/// Writes whether a member is set, and returns that.
bool flag(wheel::PackedWriter& out, bool set) {
    out.number(set ? 1 : 0);
    return set;
}

void pack_file(wheel::PackedWriter& out, const File& file) {
    out.text(file.filename);
    const bool ends_with_name = flag(out, file.url.ends_with(file.filename));
    out.text(std::string_view(file.url).substr(0, file.url.size() - (ends_with_name ? file.filename.size() : 0)));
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
    const bool ends_with_name = in.number() != 0;
    file.url = std::string(in.text()) + (ends_with_name ? file.filename : "");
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

/// "name-1.0" of a wheel's or a usual sdist's name, and nothing of any other.
std::string_view release_prefix(std::string_view filename) {
    if (spec::is_wheel_name(filename)) {
        return filename.substr(0, filename.find('-', filename.find('-') + 1));
    }
    return filename.ends_with(".tar.gz") ? filename.substr(0, filename.rfind(".tar.gz")) : std::string_view();
}

std::vector<std::span<const File>> runs_of(std::span<const File> files) {
    std::vector<std::span<const File>> runs;
    for (; !files.empty(); files = files.subspan(runs.back().size())) {
        const std::string_view prefix = release_prefix(files.front().filename);
        const auto is_other = [&](const File& file) {
            return prefix.empty() || release_prefix(file.filename) != prefix;
        };
        runs.emplace_back(files.begin(), std::find_if(files.begin() + 1, files.end(), is_other));
    }
    return runs;
}

} // namespace

std::string pack_page(const Page& page) {
    const auto runs = runs_of(page.files);
    wheel::PackedWriter out;
    out.number(static_cast<std::uint64_t>(page.status));
    out.text(page.notice);
    out.number(runs.size());
    for (const auto& run : runs) {
        wheel::PackedWriter files;
        files.number(run.size());
        for (const File& file : run) {
            pack_file(files, file);
        }
        out.text(run.front().filename);
        out.text(std::move(files).finish());
    }
    return std::move(out).finish();
}

const std::vector<File>& FileRun::files() const {
    std::call_once(unpacking_, [this] {
        auto in = wheel::PackedReader::open(packed_).value();
        files_.resize(in.count());
        const bool is_concealed = base::concealed(index_) != index_;
        for (File& file : files_) {
            unpack_file(in, file);
            if (is_concealed) {
                file.url = base::without_credentials(base::expand_variables(file.url, base::variable));
            }
            file.index = index_;
        }
    });
    return files_;
}

Listing::Listing(std::string packed, std::string index) {
    content_->packed = std::move(packed);
    content_->index = std::move(index);
    auto in = wheel::PackedReader::open(content_->packed).value();
    status = static_cast<PageStatus>(in.number());
    notice = in.text();
    for (auto count = in.count(); count > 0; --count) {
        const std::string_view first_filename = in.text();
        content_->runs.emplace_back(first_filename, in.text(), content_->index);
    }
}

std::vector<File> Listing::files() const {
    std::vector<File> all;
    for (const FileRun& run : runs()) {
        all.insert(all.end(), run.files().begin(), run.files().end());
    }
    return all;
}

} // namespace rwheel::index
