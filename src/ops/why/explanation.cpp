#include "ops/why/explanation.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "ops/branches.h"

#include <algorithm>
#include <functional>

namespace rwheel::ops {
namespace {

using base::Json;

void write_section(std::string& text, std::string_view title, const std::vector<std::string>& lines) {
    if (!lines.empty() && !lines.front().empty()) {
        text += fmt::format("\n{}\n", title);
        for (const std::string& line : lines) {
            text += fmt::format("  {}\n", base::replace_all(line, "\n", "\n  "));
        }
    }
}

std::string headline_of(const Explanation& it) {
    if (it.version.empty()) {
        return fmt::format("{} is not installed{}\n", it.name,
                           it.chains.empty() ? ", and nothing here needs it" : ", though it is needed");
    }
    const std::string role = it.satisfied_by.empty() ? "" : fmt::format(", provided by {}", it.satisfied_by);
    return fmt::format("{} {}{}{}\n{}", it.name, it.version, role, it.held ? " (held)" : "",
                       it.chains.empty() ? "└── nothing installed needs it\n" : "");
}

std::string source_of(const Explanation& it) {
    const ChoiceRecord& choice = it.choice;
    if (choice.url.empty()) {
        const bool foreign = !it.version.empty() && it.installer != "rwheel";
        return foreign ? fmt::format("installed by {}, which keeps no record of the index",
                                     it.installer.empty() ? "another tool" : it.installer)
                       : "";
    }
    if (choice.index.empty()) {
        return choice.url + ", named directly";
    }
    return fmt::format("{}{}{}\n{}", choice.index, choice.index_reason.empty() ? "" : ": ", choice.index_reason,
                       choice.url);
}

std::vector<std::string> passed_over_lines(const ChoiceRecord& choice) {
    constexpr std::size_t most_listed = 4;
    std::vector<std::string> lines;
    lines.reserve(choice.passed_backends.size() + choice.passed_over.size());
    for (const PassedBackend& backend : choice.passed_backends) {
        lines.push_back(fmt::format("{}: {}", backend.name, backend.reason));
    }
    for (const auto& [versions, reason] : choice.passed_over) {
        const std::string listed =
            versions.size() > most_listed
                ? fmt::format("{} to {} ({} versions)", versions.back(), versions.front(), versions.size())
                : base::join(versions, ", ");
        lines.push_back(fmt::format("{}: {}", listed, reason));
    }
    return lines;
}

std::vector<std::string> history_lines(const Explanation& it) {
    std::vector<std::string> lines;
    for (const env::HistoryEntry& entry : it.history) {
        const auto added = std::ranges::find(entry.installed, it.name, &env::Release::name);
        const auto removed = std::ranges::find(entry.removed, it.name, &env::Release::name);
        std::string deed =
            added != entry.installed.end() ? "installed " + added->version : "removed " + removed->version;
        if (entry.outcome == env::HistoryEntry::Outcome::RolledBack) {
            deed += ", and was rolled back:\n  " + base::replace_all(entry.reason, "\n", "\n  ");
        } else if (entry.outcome == env::HistoryEntry::Outcome::Undone) {
            deed += ", and was undone";
        }
        lines.push_back(fmt::format("{} `{}` {}", base::format_time(entry.time), entry.command, deed));
    }
    return lines;
}

Json link_to_json(const ChainLink& link) {
    return Json::Object{{"name", Json::text_or_null(link.name)},
                        {"version", Json::text_or_null(link.version)},
                        {"requirement", link.requirement},
                        {"text", link.text},
                        {"repeated", link.repeated},
                        {"because", Json::array_of(link.because, link_to_json)}};
}

} // namespace

std::string Explanation::to_string() const {
    std::string text = headline_of(*this) + draw_branches(chains, &ChainLink::because, std::mem_fn(&ChainLink::text));
    if (base::contains(text, " (*)\n")) {
        text += "(*) explained above\n";
    }
    if (!asked.empty()) {
        const std::string unhindered =
            fmt::format("nothing known here rules it out; `rwheel install \"{}\" --dry-run` asks the indexes", asked);
        write_section(text, "Why not " + asked, why_not.empty() ? std::vector{unhindered} : why_not);
    }
    write_section(text, "Source", {source_of(*this)});
    write_section(text, "Kept from newer versions", held_back_by);
    write_section(text, "Passed over", passed_over_lines(choice));
    if (chains.empty()) {
        write_section(text, "Named under an extra or marker that does not apply", dormant);
    }
    write_section(text, "Imported when present by", {base::join(imported_by, ", ")});
    write_section(text, "Last verification", {verification});
    write_section(text, "History", history_lines(*this));
    return text;
}

Json Explanation::to_json() const {
    return Json::Object{{"name", name},
                        {"installed", !version.empty()},
                        {"version", Json::text_or_null(version)},
                        {"installer", Json::text_or_null(installer)},
                        {"satisfied_by", Json::text_or_null(satisfied_by)},
                        {"held", held},
                        {"chains", Json::array_of(chains, link_to_json)},
                        {"url", Json::text_or_null(choice.url)},
                        {"index", Json::text_or_null(choice.index)},
                        {"index_reason", Json::text_or_null(choice.index_reason)},
                        {"held_back_by", Json::array_of(held_back_by)},
                        {"passed_over", choice.to_json()["passed_over"]},
                        {"passed_backends", choice.to_json()["passed_backends"]},
                        {"dormant", Json::array_of(dormant)},
                        {"imported_by", Json::array_of(imported_by)},
                        {"verification", Json::text_or_null(verification)},
                        {"history", Json::array_of(history, std::mem_fn(&env::HistoryEntry::to_json))},
                        {"asked", Json::text_or_null(asked)},
                        {"why_not", Json::array_of(why_not)}};
}

} // namespace rwheel::ops
