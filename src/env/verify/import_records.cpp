#include "env/verify/import_records.h"

#include "base/fs/files.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"
#include "env/verify/modules.h"

#include <algorithm>

namespace rwheel::env {
namespace {

constexpr int records_version = 1;
/// In a trace, and in the offers of a distribution that can be used with no import.
constexpr const char* and_more = "*";

base::Path records_file(const Environment& environment) {
    return environment.state_folder() / "imports.json";
}

std::string word_for(const spec::PackageName& name) {
    return fmt::format("distribution:{}", name);
}

bool is_editable(const Distribution& distribution) {
    return distribution.direct_url && distribution.direct_url->editable;
}

std::string stamp_of(const Distribution& distribution) {
    const auto record = base::file_info(distribution.folder / "RECORD");
    const base::FileInfo info = record ? *record : base::file_info(distribution.folder).value_or(base::FileInfo());
    return fmt::format("{} {} {}", distribution.version(), info.size, info.modified_ns);
}

/// The libraries in a `.libs` folder have been renamed, so that no other wheel can link to them.
bool acts_unimported(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const bool is_extension = base::contains(name, ".cpython-") || base::contains(name, ".abi3.");
    const bool is_library = name.ends_with(".so") || base::contains(name, ".so.") || name.ends_with(".dll");
    return (is_library && !is_extension && !base::contains(path, ".libs/")) || (name == path && name.ends_with(".pth"));
}

std::set<std::string> offers_of(const Distribution& distribution) {
    std::set<std::string> words{word_for(distribution.name())};
    bool has_code = false;
    for (const wheel::RecordEntry& row : distribution.files()) {
        const std::string_view first = std::string_view(row.path).substr(0, row.path.find('/'));
        if (first != ".." && !is_record_folder(first)) {
            words.insert(top_level_of(first));
        }
        if (acts_unimported(row.path)) {
            words.insert(and_more);
        }
        has_code = has_code || row.path.ends_with(".py");
    }
    if (!has_code || is_editable(distribution)) {
        words.insert(and_more);
        std::ranges::transform(importable_modules(distribution, LooseModules::All), std::inserter(words, words.end()),
                               top_level_of);
    }
    const std::string points = base::read_file_if_present(distribution.folder / "entry_points.txt").value_or("");
    for (std::string_view line : base::split_lines(points)) {
        if (line = base::trim(line); line.starts_with('[') && line.ends_with(']') && !line.ends_with("_scripts]")) {
            words.insert({"plugin:", fmt::format("plugin:{}", base::trim(line.substr(1, line.size() - 2)))});
        }
    }
    return words;
}

bool shares_a_word(const std::set<std::string>& trace, const std::set<std::string>& offers) {
    return std::ranges::any_of(trace,
                               [&](const std::string& word) { return word != and_more && offers.contains(word); });
}

std::set<std::string> words_in(const base::Json& text) {
    const auto words = base::split_words(text.text());
    return {words.begin(), words.end()};
}

} // namespace

ImportRecords ImportRecords::load(const Environment& environment) {
    ImportRecords records;
    records.interpreter_ = environment.interpreter.fingerprint;
    const base::Json json = base::read_json_or_null(records_file(environment));
    if (json["version"].integer() != records_version || json["interpreter"].text() != records.interpreter_) {
        return records;
    }
    for (const auto& [text, it] : json["distributions"].members()) {
        if (const auto name = spec::PackageName::parse(text)) {
            records.entries_[*name] = {it["stamp"].text(), words_in(it["offers"]), words_in(it["trace"]),
                                       it["failure"].text()};
        }
    }
    return records;
}

void ImportRecords::save(const Environment& environment) const {
    base::Json::Object distributions;
    for (const auto& [name, entry] : entries_) {
        distributions.emplace_back(name.to_string(), base::Json::Object{{"stamp", entry.stamp},
                                                                        {"offers", base::join(entry.offers, " ")},
                                                                        {"trace", base::join(entry.trace, " ")},
                                                                        {"failure", entry.failure}});
    }
    const base::Json json = base::Json::Object{
        {"version", records_version}, {"interpreter", interpreter_}, {"distributions", std::move(distributions)}};
    base::try_on_disk([&] { base::write_file_atomically(records_file(environment), json.dump()); });
}

Names ImportRecords::catch_up(const Installed& installed, const Names& changed,
                              const std::set<std::string>& former_modules) {
    Words by_change;
    Words by_others;
    std::ranges::transform(former_modules, std::inserter(by_change, by_change.end()), top_level_of);
    const auto note_change = [&](const spec::PackageName& name, const Words& offers) {
        (changed.contains(name) ? by_change : by_others).insert(offers.begin(), offers.end());
        if (changed.contains(name) && offers.contains(and_more)) {
            untraceable_changes_.insert(name);
        }
    };
    untraceable_changes_.clear();
    std::erase_if(entries_, [&](const auto& known) {
        const Distribution* now = installed.find(known.first);
        const bool is_gone = now == nullptr || changed.contains(known.first) || stamp_of(*now) != known.second.stamp;
        if (is_gone) {
            note_change(known.first, known.second.offers);
        }
        return is_gone;
    });
    std::vector<std::pair<const Distribution*, Entry*>> arrived;
    for (const Distribution& distribution : installed.distributions) {
        if (const auto [entry, is_new] = entries_.try_emplace(distribution.name()); is_new) {
            arrived.emplace_back(&distribution, &entry->second);
        }
    }
    base::parallel_for(arrived.size(), [&](std::size_t i) {
        *arrived[i].second = {stamp_of(*arrived[i].first), offers_of(*arrived[i].first)};
    });
    for (const auto& [distribution, entry] : arrived) {
        note_change(distribution->name(), entry->offers);
    }

    Names touched;
    for (auto& [name, entry] : entries_) {
        if (shares_a_word(entry.trace, by_change)) {
            touched.insert(name);
        }
        if (shares_a_word(entry.trace, by_others)) {
            entry.trace.insert(and_more);
        }
    }
    return touched;
}

Names ImportRecords::traced() const {
    Names names;
    for (const auto& [name, entry] : entries_) {
        if (!entry.trace.empty() && !entry.trace.contains(and_more)) {
            names.insert(name);
        }
    }
    return names;
}

std::string ImportRecords::failure_of(const spec::PackageName& name) const {
    const auto found = entries_.find(name);
    return found == entries_.end() ? "" : found->second.failure;
}

void ImportRecords::record(const Distribution& distribution, const Check& check, const CheckResult& result,
                           std::string failure) {
    Entry& entry = entries_[distribution.name()];
    entry.failure = std::move(failure);
    entry.trace = {result.trace.begin(), result.trace.end()};
    std::ranges::transform(check.awaited, std::inserter(entry.trace, entry.trace.end()), word_for);
    // An import that stopped would have gone on to more, and an editable's sources change at any time.
    if (result.status != CheckResult::Status::Passed || is_editable(distribution)) {
        entry.trace.insert(and_more);
    }
}

} // namespace rwheel::env
