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
    note("file", path, content ? "=" + *content : "");
    if (!content) {
        return "";
    }
    return files_[path] = base::valid_utf8(base::trim(excerpt ? excerpt(*content) : *content));
}

bool Readings::exists(const std::string& path) {
    const std::scoped_lock guard(mutex_);
    base::try_on_disk([&] {
        if (root_ && base::exists(*root_ / base::to_path(path))) {
            files_.try_emplace(path);
        }
    });
    const bool found = files_.contains(path) || (!root_ && !names_in(path).empty());
    note("exists", path, found ? "yes" : "");
    return found;
}

bool Readings::may_open(const std::string& path) {
    const std::scoped_lock guard(mutex_);
    if (exists(path) && root_ && !is_open_to_user(*root_ / base::to_path(path))) {
        denied_.insert(path);
    }
    note("may-open", path, denied_.contains(path) ? "" : "yes");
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
    note("names", folder, base::join(names, "/"));
    return names;
}

std::optional<std::string> Readings::variable(const std::string& name) {
    const std::scoped_lock guard(mutex_);
    if (const auto value = has_own_variables_ ? std::nullopt : base::variable(name)) {
        variables_[name] = *value;
    }
    note("variable", name, variables_.contains(name) ? "=" + variables_.at(name) : "");
    return variables_.contains(name) ? std::optional(variables_.at(name)) : std::nullopt;
}

Json Readings::answer(std::string_view question) {
    const std::scoped_lock guard(mutex_);
    if (asks_programs_ && !answers_.contains(question)) {
        answers_.emplace(question, ask_system(question));
    }
    const auto found = answers_.find(question);
    Json result = found != answers_.end() ? found->second : Json();
    note("answer", question, result.dump());
    return result;
}

void Readings::note(std::string_view kind, std::string_view subject, std::string_view found) {
    lookups_.try_emplace(fmt::format("{} {}", kind, subject),
                         fmt::format("{:x}", std::hash<std::string_view>{}(found)));
}

Json Readings::lookups() const {
    const std::scoped_lock guard(mutex_);
    return Json::Object(lookups_.begin(), lookups_.end());
}

bool Readings::confirm(const Json& lookups) {
    for (const auto& [lookup, digest] : lookups.members()) {
        const std::string subject = lookup.substr(lookup.find(' ') + 1);
        lookup.starts_with("file ")       ? void(file(subject))
        : lookup.starts_with("exists ")   ? void(exists(subject))
        : lookup.starts_with("may-open ") ? void(may_open(subject))
        : lookup.starts_with("names ")    ? void(names_in(subject))
        : lookup.starts_with("variable ") ? void(variable(subject))
                                          : void(answer(subject));
    }
    return this->lookups().dump() == lookups.dump();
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
