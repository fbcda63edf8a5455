#include "gpu/detect/readings.h"

#include "base/format_version.h"
#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/detect/questions.h"

#include <algorithm>

namespace rwheel::gpu {

using base::Json;

Readings::Readings()
    : system_(base::host_is_windows() ? spec::Os::Windows : spec::Os::Linux), root_("/"), asks_programs_(true) {}

Readings::Readings(base::Path sysroot) : root_(std::move(sysroot)) {}

Readings::Readings(const Json& record)
    : system_(record["system"].text() == "windows" ? spec::Os::Windows : spec::Os::Linux),
      has_own_variables_(!record["variables"].is_null()) {
    for (const auto& [path, content] : record["files"].members()) {
        files_[path] = base::trim(content.text());
    }
    for (const auto& [name, value] : record["variables"].members()) {
        variables_[name] = value.text();
    }
    std::ranges::copy(record["denied"].texts(), std::inserter(denied_, denied_.end()));
    answers_.insert(record["answers"].members().begin(), record["answers"].members().end());
}

std::string Readings::file(const std::string& path, const Excerpt& excerpt) {
    const std::scoped_lock guard(mutex_);
    std::optional<std::string> content;
    if (root_) {
        base::try_on_disk([&] { content = base::read_file_if_present(*root_ / base::to_path(path)); });
    } else if (files_.contains(path)) {
        content = files_.at(path);
    }
    if (!content) {
        return "";
    }
    return files_[path] = base::valid_utf8(base::trim(excerpt ? excerpt(*content) : *content));
}

bool Readings::exists(const std::string& path) {
    const std::scoped_lock guard(mutex_);
    if (!root_) {
        return files_.contains(path) || !names_in(path).empty();
    }
    base::try_on_disk([&] {
        if (base::exists(*root_ / base::to_path(path))) {
            files_.try_emplace(path);
        }
    });
    return files_.contains(path);
}

bool Readings::may_open(const std::string& path) {
    const std::scoped_lock guard(mutex_);
    if (exists(path) && root_ && !is_open_to_user(*root_ / base::to_path(path))) {
        denied_.insert(path);
    }
    return !denied_.contains(path);
}

std::vector<std::string> Readings::names_in(const std::string& folder) {
    const std::scoped_lock guard(mutex_);
    std::vector<std::string> names;
    if (root_) {
        base::try_on_disk([&] {
            std::ranges::transform(base::list_directory(*root_ / base::to_path(folder)), std::back_inserter(names),
                                   &base::DirectoryEntry::name);
        });
    } else {
        const std::string prefix = folder + "/";
        for (auto it = files_.lower_bound(prefix); it != files_.end() && it->first.starts_with(prefix); ++it) {
            base::add_once(names, it->first.substr(prefix.size(), it->first.find('/', prefix.size()) - prefix.size()));
        }
    }
    std::ranges::stable_sort(names, {}, &std::string::size);
    return names;
}

std::optional<std::string> Readings::variable(const std::string& name) {
    const std::scoped_lock guard(mutex_);
    if (const auto value = has_own_variables_ ? std::nullopt : base::variable(name)) {
        variables_[name] = *value;
    }
    return variables_.contains(name) ? std::optional(variables_.at(name)) : std::nullopt;
}

Json Readings::answer(std::string_view question) {
    const std::scoped_lock guard(mutex_);
    if (asks_programs_ && !answers_.contains(question)) {
        answers_.emplace(question, ask_system(question));
    }
    const auto found = answers_.find(question);
    return found != answers_.end() ? found->second : Json();
}

Json Readings::to_json() const {
    const std::scoped_lock guard(mutex_);
    return Json::Object{{"system", system_ == spec::Os::Windows ? "windows" : "linux"},
                        {"files", Json::Object(files_.begin(), files_.end())},
                        {"denied", Json::array_of(denied_)},
                        {"variables", Json::Object(variables_.begin(), variables_.end())},
                        {"answers", Json::Object(answers_.begin(), answers_.end())}};
}

ReportedMachine ReportedMachine::read(const base::Path& file) {
    constexpr std::uint64_t largest = std::uint64_t{4} << 20;
    const auto refusal = [&](std::string_view problem) {
        return base::bad_input(fmt::format("`--machine` names `{}`, which {}", base::to_text(file), problem),
                               "run `rwheel report` on that machine, and name the file that it writes");
    };
    const auto info = base::file_info(file);
    if (!info || info->kind == base::FileKind::Directory || info->size > largest) {
        throw refusal(!info ? "does not exist" : info->size > largest ? "is larger than 4 MiB" : "is a folder");
    }
    const auto report = Json::parse(base::read_text_file(file));
    if (!report) {
        throw refusal("is not whole JSON");
    }
    base::require_known_format(file, (*report)["version"].integer(), format);
    const Json& readings = (*report)["machine"];
    const std::string& system = readings["system"].text();
    const std::string& platform = (*report)["environment"]["platform"].text();
    if (system != "linux" && system != "windows") {
        throw refusal("has no `machine` whose `system` is linux or windows");
    }
    const auto exact = spec::Platform::parse(platform);
    const auto python = spec::Version::parse((*report)["environment"]["python"].text());
    return {readings, exact ? *exact : spec::Platform::parse(system).value(),
            python ? std::optional(*python) : std::nullopt};
}

} // namespace rwheel::gpu
