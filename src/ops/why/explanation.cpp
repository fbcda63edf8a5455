#include "ops/why/explanation.h"

#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/kernels.h"
#include "ops/branches.h"

#include <algorithm>
#include <functional>
#include <span>

namespace rwheel::ops {
namespace {

using base::Json;

constexpr std::size_t screen_lines = 24;
constexpr std::size_t most_tree_lines = 9;

std::size_t count_lines(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

std::string section(std::string_view title, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) {
        text += line.empty() ? "" : fmt::format("  {}\n", base::replace_all(line, "\n", "\n  "));
    }
    return text.empty() ? "" : fmt::format("\n{}\n{}", title, text);
}

std::string headline_of(const Explanation& it) {
    if (it.version.empty()) {
        return fmt::format("{} is not installed{}\n", it.name,
                           it.chains.empty() ? ", and nothing here needs it" : ", though it is needed");
    }
    std::string text = fmt::format("{} {}{}{}{}\n", it.name, it.version,
                                   it.module.empty() ? "" : fmt::format(", which has the module {}", it.module),
                                   it.satisfied_by.empty() ? "" : fmt::format(", provided by {}", it.satisfied_by),
                                   it.held ? " (held)" : "");
    for (const std::string& sentence : it.answer) {
        text += sentence + '\n';
    }
    return text;
}

std::string tree_of(const std::vector<ChainLink>& chains) {
    std::string text;
    draw_branches(text, chains, &ChainLink::because, std::mem_fn(&ChainLink::text));
    return base::contains(text, " (*)\n") ? text + "(*) explained above\n" : text;
}

/// The shortest chain as far as there is room, and the first links of a few more.
std::vector<ChainLink> pruned(const std::vector<ChainLink>& chains, std::size_t room, std::size_t most) {
    std::vector<ChainLink> kept;
    for (const ChainLink& link : std::span(chains).first(std::min({chains.size(), most, room}))) {
        kept.push_back({.text = link.text});
    }
    if (!kept.empty()) {
        kept.front().because = pruned(chains.front().because, room - kept.size(), 1);
    }
    if (most > 1 && kept.size() < chains.size()) {
        kept.push_back({.text = fmt::format("and {} more", chains.size() - kept.size())});
    }
    return kept;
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
    const std::string unhindered =
        fmt::format("nothing known here rules it out; `rwheel install \"{}\" --dry-run` asks the indexes", asked);
    std::string text = headline_of(*this);
    text += asked.empty() ? "" : section("Why not " + asked, why_not.empty() ? std::vector{unhindered} : why_not);

    const std::string tree = tree_of(chains);
    bool is_cut = !is_complete && count_lines(tree) > most_tree_lines;
    text += tree.empty()
                ? ""
                : fmt::format("\n{}\n{}", name, is_cut ? tree_of(pruned(chains, most_tree_lines - 1, 4)) : tree);

    std::vector<std::string> past = history_lines(*this);
    if (!is_complete && past.size() > 2) {
        past.erase(past.begin(), past.end() - 2);
        is_cut = true;
    }
    // The most telling come first, and each is shown if there is room for it.
    for (const std::string& part :
         {section("History", version.empty() ? past : std::vector<std::string>()),
          section("Source", {source_of(*this)}), section("Passed over", passed_over_lines(choice)),
          section("Kept from newer versions", held_back_by.size() > 1 ? held_back_by : std::vector<std::string>()),
          section("Named under an extra or marker that does not apply",
                  chains.empty() ? dormant : std::vector<std::string>()),
          section("Imported when present by", {base::join(imported_by, ", ")}),
          section("Last verification", {verification}),
          section("History", version.empty() ? std::vector<std::string>() : past)}) {
        const bool has_room = is_complete || count_lines(text) + count_lines(part) + 2 <= screen_lines;
        text += has_room ? part : "";
        is_cut = is_cut || !has_room;
    }
    return is_cut ? fmt::format("{}\n`rwheel why {} --all` shows the rest.\n", text, name) : text;
}

Json Explanation::to_json() const {
    return Json::Object{{"name", name},
                        {"installed", !version.empty()},
                        {"version", Json::text_or_null(version)},
                        {"installer", Json::text_or_null(installer)},
                        {"satisfied_by", Json::text_or_null(satisfied_by)},
                        {"held", held},
                        {"module", Json::text_or_null(module)},
                        {"answer", Json::array_of(answer)},
                        {"chains", Json::array_of(chains, link_to_json)},
                        {"url", Json::text_or_null(choice.url)},
                        {"index", Json::text_or_null(choice.index)},
                        {"index_reason", Json::text_or_null(choice.index_reason)},
                        {"held_back_by", Json::array_of(held_back_by)},
                        {"passed_over", choice.to_json()["passed_over"]},
                        {"passed_backends", choice.to_json()["passed_backends"]},
                        {"dormant", Json::array_of(dormant)},
                        {"imported_by", Json::array_of(imported_by)},
                        {"kernels", Json::array_of(gpu::kernels_in(gpu_code))},
                        {"kernel_files", Json::array_of(gpu_code,
                                                        [](const wheel::Binary& it) {
                                                            return Json::Object{
                                                                {"path", it.path},
                                                                {"kernels", Json::array_of(gpu::kernels_in({it}))}};
                                                        })},
                        {"verification", Json::text_or_null(verification)},
                        {"history", Json::array_of(history, std::mem_fn(&env::HistoryEntry::to_json))},
                        {"asked", Json::text_or_null(asked)},
                        {"why_not", Json::array_of(why_not)}};
}

} // namespace rwheel::ops
