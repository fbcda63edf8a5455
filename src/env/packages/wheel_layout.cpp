#include "env/packages/wheel_layout.h"

#include "base/fs/file.h"
#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/installed.h"
#include "env/packages/launcher.h"
#include "env/packages/paths.h"
#include "wheel/record.h"

#include <algorithm>
#include <array>

namespace rwheel::env {
namespace {

using base::FileMode;
using wheel::StoredFile;
using wheel::StoredWheel;

/// Whatever a wheel holds under these names, the installer has the last word on them.
constexpr std::array<std::string_view, 4> installer_files{"RECORD", "INSTALLER", "REQUESTED", "direct_url.json"};

PlacedFile written(std::string path, std::string content, FileMode mode = FileMode::Plain) {
    const auto row = wheel::RecordEntry::of("", content);
    return {.path = std::move(path),
            .hash = wheel::RecordHash(row.hash),
            .size = content.size(),
            .content = std::move(content),
            .mode = mode};
}

std::string read_member(const StoredWheel& wheel, const std::string& path) {
    return base::read_file(wheel.root / base::to_path(path));
}

base::Path site_of(const StoredWheel& wheel, const Scheme& scheme) {
    const auto fields = spec::Headers::parse(read_member(wheel, wheel.dist_info + "/WHEEL"));
    return base::equals_ignoring_case(fields.first("Root-Is-Purelib"), "true") ? scheme.purelib : scheme.platlib;
}

base::Path data_folder(std::string_view key, const StoredWheel& wheel, const Scheme& scheme) {
    if (key == "purelib" || key == "platlib") {
        return key == "purelib" ? scheme.purelib : scheme.platlib;
    }
    if (key == "scripts" || key == "data") {
        return key == "scripts" ? scheme.scripts : scheme.data;
    }
    if (key == "headers") {
        return scheme.headers / wheel.name;
    }
    throw base::bad_input(
        fmt::format("its .data folder holds `{}`, which is not a place that wheels can install to", key),
        "tell the package's authors, or pin another version");
}

bool starts_with_python_line(const StoredWheel& wheel, const StoredFile& file) {
    std::string start(8, '\0');
    start.resize(base::File::open_to_read(wheel.root / base::to_path(file.path)).read_at(0, start));
    return start == "#!python";
}

class Layout {
public:
    Layout(const StoredWheel& wheel, const Environment& environment)
        : wheel_(wheel), environment_(environment), scripts_(environment),
          site_(prefix_of(environment, site_of(wheel, environment.scheme))) {
        files_.reserve(wheel.files.size() + installer_files.size());
    }

    void add_member(const StoredFile& file) {
        const auto top = base::split_once(file.path, '/');
        if (top && top->first == wheel_.dist_info && base::has(installer_files, top->second)) {
            return;
        }
        if (!top || !top->first.ends_with(".data")) {
            std::string path;
            path.reserve(site_.size() + file.path.size());
            link(file, std::move(path.append(site_).append(file.path)));
            return;
        }
        const auto [key, rest] = base::split_once(top->second, '/').value_or(std::pair{top->second, ""});
        const base::Path folder = data_folder(rest.empty() ? file.path : key, wheel_, environment_.scheme);
        std::string path = prefix_of(environment_, folder).append(rest);
        if (key == "scripts" && starts_with_python_line(wheel_, file)) {
            files_.push_back(
                written(path, scripts_.with_interpreter(read_member(wheel_, file.path)), FileMode::Executable));
        } else if (key == "scripts" && file.mode != FileMode::Executable && !environment_.interpreter.is_windows()) {
            // A link would share its mode with the store.
            files_.push_back(written(path, read_member(wheel_, file.path), FileMode::Executable));
        } else {
            link(file, std::move(path));
        }
    }

    void add_entry_points() {
        const std::string listing = wheel_.dist_info + "/entry_points.txt";
        if (wheel_.find(listing) == nullptr) {
            return;
        }
        const std::string folder = prefix_of(environment_, environment_.scheme.scripts);
        for (const spec::EntryPoint& entry : scripts_of(read_member(wheel_, listing))) {
            Script script = scripts_.entry_point(entry);
            const std::string path = folder + script.filename;
            // Old wheels also carry the wrappers that setuptools had made for it.
            const std::string stem = folder + entry.name;
            std::erase_if(files_, [&](const PlacedFile& file) {
                const std::string_view rest =
                    file.path.starts_with(stem) ? std::string_view(file.path).substr(stem.size()) : "";
                return file.path == path || rest == "-script.py" || rest == ".exe" || rest == ".pya";
            });
            files_.push_back(written(path, std::move(script.content), FileMode::Executable));
        }
    }

    void add_to_dist_info(std::string_view name, std::string content) {
        files_.push_back(written(fmt::format("{}{}/{}", site_, wheel_.dist_info, name), std::move(content)));
    }

    [[nodiscard]] const std::string& site() const { return site_; }
    std::vector<PlacedFile> take_files() { return std::move(files_); }

private:
    void link(const StoredFile& file, std::string path) {
        files_.push_back({.path = std::move(path), .hash = file.hash, .size = file.size, .source = file.path});
    }

    /// pip's one wheel serves every Python, so it leaves its versioned command to the installer.
    [[nodiscard]] std::vector<spec::EntryPoint> scripts_of(std::string_view listing) const {
        auto entries = spec::EntryPoint::parse_scripts(listing).value();
        if (const auto pip = std::ranges::find(entries, "pip", &spec::EntryPoint::name); pip != entries.end()) {
            spec::EntryPoint versioned = *pip;
            versioned.name += environment_.interpreter.target.markers().python_version;
            std::erase_if(entries, [](const spec::EntryPoint& entry) { return entry.name.starts_with("pip3."); });
            entries.push_back(std::move(versioned));
        }
        return entries;
    }

    const StoredWheel& wheel_;
    const Environment& environment_;
    ScriptMaker scripts_;
    std::string site_;
    std::vector<PlacedFile> files_;
};

void add_record(Payload& payload, const std::string& site, const std::string& dist_info) {
    const std::string own_path = dist_info + "/RECORD";
    constexpr std::size_t usual_row = 128;
    std::string text;
    text.reserve(usual_row * payload.files.size());
    for (const PlacedFile& file : payload.files) {
        if (file.path.starts_with(site)) {
            wheel::append_record_row(text, std::string_view(file.path).substr(site.size()), file.hash.view(),
                                     file.size);
        } else {
            const base::Path from_site = base::to_path(file.path).lexically_relative(base::to_path(site));
            wheel::append_record_row(text, base::to_portable_text(from_site), file.hash.view(), file.size);
        }
    }
    wheel::append_record_row(text, own_path, "", std::nullopt);
    payload.files.push_back({.path = site + own_path, .size = text.size(), .content = std::move(text)});
}

void refuse_reserved_paths(const Payload& payload, const std::string& site, const Environment& environment) {
    const ReservedPaths reserved(environment);
    for (const PlacedFile& file : payload.files) {
        const bool among_packages = !site.empty() && file.path.starts_with(site);
        if (!among_packages && reserved.contains(file.path)) {
            throw base::bad_input(
                fmt::format("it would replace `{}`, which belongs to the environment itself", file.path),
                "do not trust this wheel; tell the package's authors");
        }
    }
}

} // namespace

Payload lay_out(const StoredWheel& wheel, const WheelOrigin& origin, const Environment& environment) try {
    Layout layout(wheel, environment);
    for (const StoredFile& file : wheel.files) {
        layout.add_member(file);
    }
    layout.add_entry_points();
    layout.add_to_dist_info("INSTALLER", fmt::format("{}\n", installer_name));
    if (origin.requested) {
        layout.add_to_dist_info("REQUESTED", "");
    }
    if (origin.direct_url) {
        layout.add_to_dist_info("direct_url.json", origin.direct_url->to_json().dump());
    }

    Payload payload{wheel.name, wheel.root, layout.take_files()};
    refuse_reserved_paths(payload, layout.site(), environment);
    add_record(payload, layout.site(), wheel.dist_info);
    return payload;
} catch (const base::Error& error) {
    throw error.within(fmt::format("cannot install {} {}", wheel.name, wheel.version));
}

void leave_out(Payload& payload, const std::function<bool(const PlacedFile&)>& is_unwanted) {
    if (std::erase_if(payload.files, is_unwanted) == 0 || payload.files.empty() ||
        !payload.files.back().path.ends_with(".dist-info/RECORD")) {
        return;
    }
    const std::string record(base::parent_of(payload.files.back().path));
    const std::size_t name = record.rfind('/') + 1;
    payload.files.pop_back();
    add_record(payload, record.substr(0, name), record.substr(name));
}

Payload lay_out_placeholder(const spec::PackageName& name, const spec::Version& version,
                            const spec::PackageName& variant, const Environment& environment) {
    const std::string site = prefix_of(environment, environment.scheme.purelib);
    const std::string dist_info = fmt::format("{}-{}.dist-info", name.escaped(), version);
    const std::string folder = site + dist_info;
    Payload payload{.owner = name.to_string()};
    payload.files = {
        written(folder + "/METADATA", fmt::format("Metadata-Version: 2.1\nName: {0}\nVersion: {1}\n"
                                                  "Summary: Provided by {2}\n{3}: {2}\n",
                                                  name, version, variant, Distribution::placeholder_field)),
        written(folder + "/WHEEL", own_wheel_fields),
        written(folder + "/INSTALLER", fmt::format("{}\n", installer_name))};
    add_record(payload, site, dist_info);
    return payload;
}

} // namespace rwheel::env
