#include "spec/direct_url.h"

#include "base/text/characters.h"
#include "base/text/format.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// Where the fragment starts. A path may have a `#` of its own.
std::size_t fragment_start(std::string_view text) {
    if (base::looks_like_url(text)) {
        return text.find('#');
    }
    return std::min({text.find("#egg="), text.find("#subdirectory="), text.find("#sha256=")});
}

bool stays_inside(std::string_view subdirectory) {
    const std::string portable = base::replace_all(subdirectory, "\\", "/");
    return !portable.starts_with('/') && !base::contains(portable, ":") &&
           std::ranges::count(base::split(portable, '/'), "..") == 0;
}

/// An unknown hash must be refused rather than go unchecked, but `#shallow` is none.
bool is_hash_parameter(std::string_view parameter) {
    return parameter.starts_with("md5=") || parameter.starts_with("blake2") ||
           (parameter.starts_with("sha") && parameter.size() > 3 && base::is_digit(parameter[3]));
}

void read_fragment(std::string_view fragment, DirectUrl& source) {
    for (const std::string_view parameter : base::split(fragment, '&')) {
        if (parameter.starts_with("subdirectory=")) {
            source.subdirectory = base::percent_decode(base::split_once(parameter, '=')->second);
        } else if (is_hash_parameter(parameter)) {
            source.hashes.push_back(*FileHash::parse(parameter));
        }
    }
    sort_strongest_first(source.hashes);
    if (!stays_inside(source.subdirectory) || std::ranges::any_of(source.subdirectory, base::is_control)) {
        throw base::bad_input(fmt::format("the subdirectory `{}` is not inside the source", source.subdirectory));
    }
}

void read_git(std::string_view url, DirectUrl& source) {
    const std::string_view scheme = url.substr(0, url.find(':'));
    const std::size_t host = url.find("://");
    const bool known = scheme == "https" || scheme == "http" || scheme == "ssh" || scheme == "git" || scheme == "file";
    if (!known || host == std::string_view::npos || base::percent_decode(url.substr(host + 3)).starts_with('-')) {
        throw base::bad_input(fmt::format("`git+{}` is not a git URL", url),
                              "write it as git+https://HOST/PATH or git+ssh://git@HOST/PATH");
    }
    const std::size_t at = url.rfind('@');
    if (at != std::string_view::npos && at > base::url_server(url).size()) {
        source.revision = base::percent_decode(url.substr(at + 1));
        url = url.substr(0, at);
        if (source.revision.empty() || source.revision.starts_with('-') || source.revision.starts_with('+') ||
            source.revision.find_first_of(" :*") != std::string::npos ||
            std::ranges::any_of(source.revision, base::is_control)) {
            throw base::bad_input(fmt::format("`{}` is not a branch, tag or commit", source.revision));
        }
    }
    source.kind = DirectUrl::Kind::Git;
    source.url = url;
}

void read_location(std::string_view text, const base::Path& base, DirectUrl& source) {
    if (base::looks_like_url(text) && std::ranges::any_of(text, base::is_control)) {
        throw base::bad_input("the URL has a control character in it");
    }
    if (text.starts_with("git+") || text.starts_with("git://")) {
        read_git(text.substr(text.starts_with("git+") ? 4 : 0), source);
        return;
    }
    const auto path = base::looks_like_url(text) ? base::file_url_path(text) : base::to_path(text);
    if (path) {
        source.url = base::file_url(base::absolute_path(base / *path));
        source.kind = is_distribution_name(source.filename()) ? DirectUrl::Kind::Archive : DirectUrl::Kind::Directory;
        return;
    }
    const std::string scheme = base::to_lower(text.substr(0, text.find(':')));
    if (scheme != "http" && scheme != "https") {
        throw base::unsupported(fmt::format("`{}` URLs are not supported", scheme),
                                "use an http, https, file or git+ URL, or check the source out and give its path");
    }
    source.url = text;
    if (const std::string name = source.filename(); name.substr(0, name.find('@')).ends_with(".git")) {
        throw base::bad_input("this URL is a git repository, not an archive", "put `git+` before it");
    }
}

/// Without what may differ between two spellings of one place.
std::string comparable(const DirectUrl& source) {
    std::string url = base::percent_decode(base::concealed(source.url));
    url.erase(url.find_last_not_of('/') + 1);
    if (source.kind == DirectUrl::Kind::Git && url.ends_with(".git")) {
        url.resize(url.size() - 4);
    }
    return url;
}

base::Json archive_info(const std::vector<FileHash>& hashes) {
    base::Json info = base::Json::Object();
    if (!hashes.empty()) {
        base::Json by_algorithm;
        for (const FileHash& hash : hashes) {
            by_algorithm.set(hash.algorithm, hash.hex);
        }
        info.set("hash", hashes.front().algorithm + "=" + hashes.front().hex);
        info.set("hashes", std::move(by_algorithm));
    }
    return info;
}

} // namespace

base::Result<DirectUrl> DirectUrl::parse(std::string_view text, const base::Path& base) {
    if (base::looks_like_url(text) && base::has_unescaped_password(text)) {
        return base::bad_input("the URL is not valid", "percent-encode special characters in a password");
    }
    const std::size_t fragment = fragment_start(text);
    DirectUrl source;
    try {
        read_location(text.substr(0, fragment), base, source);
        if (fragment != std::string_view::npos) {
            read_fragment(text.substr(fragment + 1), source);
        }
    } catch (const base::Error& error) {
        const auto make = error.is_unsupported ? base::unsupported : base::bad_input;
        return make(base::without_credentials(error.message()), error.hint());
    }
    return source;
}

base::Result<DirectUrl> DirectUrl::from_json(const base::Json& json) {
    DirectUrl source{.url = json["url"].text(), .subdirectory = json["subdirectory"].text()};
    if (source.url.empty()) {
        return base::bad_input("direct_url.json has no `url`");
    }
    if (const base::Json& git = json["vcs_info"]; !git.is_null()) {
        source.kind = DirectUrl::Kind::Git;
        source.revision = git["requested_revision"].text();
        source.commit = git["commit_id"].text();
    } else if (const base::Json& directory = json["dir_info"]; !directory.is_null()) {
        source.kind = DirectUrl::Kind::Directory;
        source.editable = directory["editable"].boolean();
    }
    const base::Json& archive = json["archive_info"];
    source.hashes = hashes_in(archive["hashes"]);
    if (auto legacy = FileHash::parse(archive["hash"].text()); legacy && source.hashes.empty()) {
        source.hashes.push_back(*std::move(legacy));
    }
    return source;
}

base::Json DirectUrl::to_json() const {
    base::Json json;
    json.set("url", base::concealed(url));
    if (kind == DirectUrl::Kind::Git) {
        base::Json info = base::Json::Object{{"vcs", "git"}, {"commit_id", commit}};
        if (!revision.empty()) {
            info.set("requested_revision", revision);
        }
        json.set("vcs_info", std::move(info));
    } else if (kind == DirectUrl::Kind::Directory) {
        json.set("dir_info", editable ? base::Json::Object{{"editable", true}} : base::Json::Object());
    } else {
        json.set("archive_info", archive_info(hashes));
    }
    if (!subdirectory.empty()) {
        json.set("subdirectory", subdirectory);
    }
    return json;
}

std::string DirectUrl::filename() const {
    return last_component(stated_filename.empty() ? base::url_filename(url) : stated_filename);
}

bool DirectUrl::is_wheel() const {
    return kind == DirectUrl::Kind::Archive && is_wheel_name(filename());
}

bool DirectUrl::same_source(const DirectUrl& other) const {
    const bool same_revision = revision == other.revision || (!commit.empty() && commit == other.revision) ||
                               (!other.commit.empty() && other.commit == revision);
    return kind == other.kind && comparable(*this) == comparable(other) && subdirectory == other.subdirectory &&
           same_revision;
}

std::string DirectUrl::to_string() const {
    std::string text = base::concealed((kind == DirectUrl::Kind::Git ? "git+" : "") + url);
    if (const std::string& pin = commit.empty() ? revision : commit; !pin.empty()) {
        // Only what would end the revision is encoded, since older pips decode nothing here.
        text += '@';
        for (const char c : pin) {
            text += base::contains("%#@;[] ", {&c, 1}) ? base::percent_encode({&c, 1}) : std::string(1, c);
        }
    }
    if (!subdirectory.empty()) {
        text += "#subdirectory=" + base::percent_encode(subdirectory);
    }
    return text;
}

} // namespace rwheel::spec
