#include "index/files/copies.h"

#include "base/sha224.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::index {
namespace {

using base::Path;

/// Empty if it cannot be read, as another user's may not.
std::vector<Path> entries_of(const Path& folder, std::string_view prefix = {}) {
    std::vector<Path> paths;
    base::try_on_disk([&] {
        for (const base::DirectoryEntry& entry : base::list_directory(folder)) {
            if (entry.name.starts_with(prefix)) {
                paths.push_back(folder / base::to_path(entry.name));
            }
        }
    });
    return paths;
}

std::vector<std::pair<spec::PackageName, Copy>> copies_in(const wheel::UnpackedCopy& files, const std::string& title) {
    std::vector<std::pair<spec::PackageName, Copy>> copies;
    for (const Path& folder : entries_of(files.site)) {
        const std::string stem = folder.extension() == ".dist-info" ? base::to_text(folder.stem()) : "";
        const auto parts = base::split_once(stem, '-');
        const auto name = spec::PackageName::parse(parts ? parts->first : "");
        const auto version = spec::Version::parse(parts ? parts->second : "");
        if (name && version) {
            copies.push_back({*name, {files, title, *version, folder}});
        }
    }
    return copies;
}

/// uv has a link for each wheel, which on Windows is a file that names the folder.
void add_uvs(const Path& cache, const spec::PackageName& name, std::vector<Copy>& copies) {
    std::vector<Path> sources;
    for (const Path& bucket : entries_of(cache, "wheels-v")) {
        sources.push_back(bucket / "pypi");
        for (const char* kind : {"index", "url"}) {
            std::ranges::move(entries_of(bucket / kind), std::back_inserter(sources));
        }
    }
    for (const Path& source : sources) {
        for (Path link : entries_of(source / name.to_string())) {
            base::try_on_disk([&] {
                const base::FileInfo info = base::file_info(link).value_or(base::FileInfo());
                const std::string text =
                    info.kind == base::FileKind::File && info.size < 100 ? base::read_file(link) : "";
                link = text.starts_with("archive-v") ? cache / base::to_path(base::trim(text)) : link;
            });
            for (auto& [found, copy] : copies_in({link}, "uv's cache")) {
                if (found == name) {
                    copies.push_back(std::move(copy));
                }
            }
        }
    }
}

/// Before release 23.3 pip kept the body as the first member of a MessagePack map.
std::optional<CachedBody> body_within(const Path& file) {
    constexpr std::string_view key = "\xa4"
                                     "body\xc6";
    std::string head(64, '\0');
    const base::File opened = base::File::open_to_read(file);
    head.resize(opened.read_at(0, head));
    const std::size_t at = head.find(key);
    if (at == std::string::npos || at + key.size() + 4 > head.size()) {
        return std::nullopt;
    }
    CachedBody body{file, at + key.size() + 4};
    for (const char byte : head.substr(at + key.size(), 4)) {
        body.size = body.size << 8U | static_cast<unsigned char>(byte);
    }
    return body.start + body.size <= opened.info().size ? std::optional(body) : std::nullopt;
}

} // namespace

std::vector<spec::Tag> Copy::tags() const {
    std::string text;
    base::try_on_disk([&] { text = base::is_file(record / "WHEEL") ? base::read_file(record / "WHEEL") : ""; });
    const auto fields = spec::Headers::parse(text);
    std::vector<spec::Tag> all;
    for (const std::string_view line : fields.all("Tag")) {
        if (const auto listed = spec::Tag::parse(line)) {
            std::ranges::copy(*listed, std::back_inserter(all));
        }
    }
    return all;
}

void Copies::add_environments(EnvironmentList list) {
    const std::scoped_lock guard(mutex_);
    unread_.push_back(std::move(list));
}

std::optional<CachedBody> Copies::in_pips_cache(const Address& address) const {
    std::optional<CachedBody> found;
    for (const std::string& url : {address.url, address.requested}) {
        const std::string hash = base::sha224(base::without_credentials(url));
        const Path entry = fmt::format("{}/{}/{}/{}/{}/{}", hash[0], hash[1], hash[2], hash[3], hash[4], hash);
        for (const Path& cache : options_.reuses ? options_.other_caches : std::vector<Path>()) {
            base::try_on_disk([&] {
                if (const Path body = (cache / "http-v2" / entry) += ".body"; !found && base::is_file(body)) {
                    found = {body, 0, base::file_info(body).value_or(base::FileInfo()).size};
                } else if (!found && base::is_file(cache / "http" / entry)) {
                    found = body_within(cache / "http" / entry);
                }
            });
        }
    }
    return found;
}

void Copies::read_environment(const Path& root) {
    std::vector<Path> sites = entries_of(root / "lib", "python");
    sites.push_back(root / "Lib");
    for (const Path& site : read_.insert(root).second ? sites : std::vector<Path>()) {
        std::ranges::move(copies_in({site / "site-packages", root}, base::to_text(root)),
                          std::inserter(installed_, installed_.end()));
    }
}

std::vector<Copy> Copies::of(const spec::PackageName& name) {
    std::vector<Copy> copies;
    if (!options_.reuses) {
        return copies;
    }
    for (const Path& cache : options_.other_caches) {
        add_uvs(cache, name, copies);
    }
    const std::scoped_lock guard(mutex_);
    for (const EnvironmentList& list : std::exchange(unread_, {})) {
        for (const Path& root : list()) {
            read_environment(root);
        }
    }
    for (auto [it, end] = installed_.equal_range(name); it != end; ++it) {
        copies.push_back(it->second);
    }
    return copies;
}

std::vector<Copy> Copies::of(const File& wheel) {
    const auto wanted = spec::WheelFilename::parse(wheel.filename);
    std::vector<Copy> copies = wanted ? of(wanted->name) : std::vector<Copy>();
    // Tools that repair a wheel often leave the platform in its WHEEL file as it was.
    const auto has_same_python = [](const spec::Tag& a, const spec::Tag& b) { return a.abi == b.abi; };
    std::erase_if(copies, [&](const Copy& it) {
        const std::vector<spec::Tag> tags = it.version == wanted->version ? it.tags() : std::vector<spec::Tag>();
        return std::ranges::find_first_of(tags, wanted->tags, has_same_python) == tags.end();
    });
    return copies;
}

} // namespace rwheel::index
