#include "env/packages/legacy.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "env/packages/sites.h"
#include "spec/entry_point.h"
#include "spec/name.h"

namespace rwheel::env {

using base::Path;

std::optional<Path> linked_source(const Path& record) {
    if (record.extension() != ".egg-link" || !base::is_file(record)) {
        return std::nullopt;
    }
    const std::string text = base::valid_utf8(base::read_file(record));
    const auto lines = base::split_lines(text);
    return lines.empty() ? std::nullopt : path_entry(record.parent_path(), lines.front());
}

Path metadata_folder(const Path& record) {
    if (const auto source = linked_source(record)) {
        const std::string name = spec::normalize_name(base::to_text(record.stem()));
        for (const base::DirectoryEntry& entry : base::list_directory(*source)) {
            const Path folder = *source / base::to_path(entry.name);
            if (folder.extension() == ".egg-info" && spec::normalize_name(base::to_text(folder.stem())) == name) {
                return folder;
            }
        }
    }
    return record.extension() == ".egg" ? record / "EGG-INFO" : record;
}

std::vector<wheel::RecordEntry> top_level_files(const Path& record) {
    const std::string names = base::read_file_if_present(record / "top_level.txt").value_or("");
    const std::string shared = base::read_file_if_present(record / "namespace_packages.txt").value_or("");
    const Path site = record.parent_path();
    std::vector<wheel::RecordEntry> files;
    for (const std::string_view name : base::split_words(names)) {
        if (name.find_first_of("./\\:") != std::string_view::npos || base::has(base::split_words(shared), name)) {
            continue;
        }
        for (const std::string& path : base::list_files_below(site / base::to_path(name))) {
            files.push_back({fmt::format("{}/{}", name, path)});
        }
        for (const base::DirectoryEntry& entry : base::list_directory(site)) {
            const bool is_module =
                entry.name.ends_with(".py") || entry.name.ends_with(".so") || entry.name.ends_with(".pyd");
            if (is_module && base::split(entry.name, '.').front() == name) {
                files.push_back({entry.name});
            }
        }
    }
    return files;
}

std::vector<Path> scripts_of_egg(const Path& record, const Environment& environment) {
    const auto entries = spec::EntryPoint::parse_scripts(
        base::read_file_if_present(metadata_folder(record) / "entry_points.txt").value_or(""));
    std::vector<Path> scripts;
    for (const spec::EntryPoint& entry : entries ? *entries : std::vector<spec::EntryPoint>()) {
        for (const char* suffix : {"", ".exe", ".exe.manifest", "-script.py", "-script.pyw"}) {
            if (const Path script = environment.scheme.scripts / base::to_path(entry.name + suffix);
                base::is_file(script)) {
                scripts.push_back(script);
            }
        }
    }
    return scripts;
}

Payload path_file_without(const std::vector<Path>& records, const Environment& environment) {
    std::vector<Path> leaving;
    for (const Path& record : records) {
        if (const auto source = record.extension() == ".egg" ? record : linked_source(record)) {
            leaving.push_back(base::real_path(*source));
        }
    }
    const Path& site = environment.scheme.purelib;
    const Path file = site / "easy-install.pth";
    const std::string before = leaving.empty() ? "" : base::read_file_if_present(file).value_or("");
    std::vector<std::string_view> lines = base::split(before, '\n');
    const auto is_leaving = [&](std::string_view line) {
        const auto entry = path_entry(site, base::valid_utf8(line));
        return entry && base::has(leaving, base::real_path(*entry));
    };
    Payload payload{.owner = "setuptools"};
    if (std::erase_if(lines, is_leaving) > 0) {
        payload.files.push_back({.path = environment.relative(file), .content = base::join(lines, "\n")});
    }
    return payload;
}

} // namespace rwheel::env
