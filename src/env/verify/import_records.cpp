#include "env/verify/import_records.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/os/thread_pool.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "env/packages/import_forecast.h"
#include "env/packages/paths.h"
#include "env/verify/importers.h"
#include "env/verify/modules.h"

#include <algorithm>
#include <future>
#include <unordered_set>

namespace rwheel::env {
namespace {

constexpr int records_version = 2;
/// In a trace, and in the offers of a distribution that can be used with no import.
constexpr const char* and_more = "*";
/// In the offers of a distribution that has Python run its code at every start.
constexpr const char* at_start = "start:";

base::Path records_file(const Environment& environment) {
    return environment.state_folder() / "imports.json";
}

std::string word_for(const spec::PackageName& name) {
    return fmt::format("distribution:{}", name);
}

std::string stamp_of(const Distribution& distribution) {
    const auto record = base::file_info(distribution.folder / "RECORD");
    const base::FileInfo info = record ? *record : base::file_info(distribution.folder).value_or(base::FileInfo());
    std::uint64_t sources = 0;
    const base::Path site = distribution.site();
    for (const wheel::RecordEntry& row : distribution.files()) {
        if (const auto file =
                row.path.ends_with(".pyc") ? std::nullopt : base::file_info(site / base::to_path(row.path))) {
            sources += file->size + static_cast<std::uint64_t>(file->modified_ns);
        }
    }
    return fmt::format("{} {} {} {}", distribution.version(), info.size, info.modified_ns, sources);
}

bool is_compiled(const wheel::RecordEntry& file) {
    return file.path.ends_with(".so") || file.path.ends_with(".pyd");
}

/// The libraries in a `.libs` folder have been renamed, so that no other wheel can link to them.
bool acts_unimported(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const bool is_extension = base::contains(name, ".cpython-") || base::contains(name, ".abi3.");
    const bool is_library = name.ends_with(".so") || base::contains(name, ".so.") || name.ends_with(".dll");
    return (is_library && !is_extension && !base::contains(path, ".libs/")) || (name == path && name.ends_with(".pth"));
}

/// An editable's only adds a finder for its own modules.
bool runs_at_start(const Distribution& distribution, const std::string& path) {
    if (!path.ends_with(".pth") || base::contains(path, "/") || distribution.is_editable()) {
        return false;
    }
    const std::string text = base::read_file_if_present(distribution.site() / base::to_path(path)).value_or("");
    return std::ranges::any_of(base::split_lines(text), [](std::string_view it) { return it.starts_with("import"); });
}

bool is_of_torch(const std::string& module) {
    return top_level_of(module) == "torch";
}

Hints hints_of(const std::set<std::string>& helpers) {
    Hints hints;
    for (const std::string& name : helpers) {
        hints.texts.insert(base::to_lower(name));
    }
    return hints;
}

void add_hints(const std::string& arrival, const std::set<std::string>& probers, Hints& hints) {
    hints.arrivals.insert(base::to_lower(base::replace_all(arrival.substr(arrival.find(':') + 1), "-", "_")));
    for (const std::string& prober : probers) {
        const std::string name = base::to_lower(prober);
        if (const std::size_t dot = name.rfind('.'); is_of_torch(prober) && dot != std::string::npos) {
            hints.texts.insert({name, fmt::format("{} import {}", name.substr(0, dot), name.substr(dot + 1))});
        }
    }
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
        if (runs_at_start(distribution, row.path)) {
            words.insert(at_start);
        }
        has_code = has_code || row.path.ends_with(".py");
    }
    if (!has_code || distribution.is_editable()) {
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

std::vector<std::string> shared_words(const std::set<std::string>& trace, const std::set<std::string>& offers) {
    std::vector<std::string> words;
    std::ranges::copy_if(trace, std::back_inserter(words),
                         [&](const std::string& word) { return word != and_more && offers.contains(word); });
    return words;
}

std::int64_t time_of(const base::Path& file) {
    return base::file_info(file).value_or(base::FileInfo()).modified_ns;
}

/// The files below `site` that no distribution lists, with their times. rwheel's own hooks stand aside in a check.
void add_strays(const base::Path& site, const std::string& folder, const std::unordered_set<std::string>& owned,
                std::string& text) {
    for (const base::DirectoryEntry& it : base::list_directory(site / base::to_path(folder))) {
        const std::string path = folder + it.name;
        if (it.name == bytecode_folder ||
            (folder.empty() && (is_record_folder(path) || base::contains(path, "rwheel")))) {
            continue;
        }
        if (it.kind == base::FileKind::Directory) {
            add_strays(site, path + '/', owned, text);
        } else if (!owned.contains(path)) {
            text += fmt::format("\n{} {}", path, time_of(site / base::to_path(path)));
        }
    }
}

/// What imports depend on besides the distributions: the system, the search paths, and what nobody has installed.
std::string surroundings_of(const base::Path& site, const Installed& installed) {
    std::string text = fmt::format("{} {}", base::boot_id(), time_of("/etc/ld.so.cache"));
    for (const char* name : {"PYTHONPATH", base::host_is_windows() ? "PATH" : "LD_LIBRARY_PATH"}) {
        text += "\n" + base::variable(name).value_or("");
    }
    std::unordered_set<std::string> owned;
    for (const Distribution& distribution : installed.distributions) {
        for (wheel::RecordEntry& row : distribution.files()) {
            owned.insert(std::move(row.path));
        }
    }
    base::try_on_disk([&] { add_strays(site, "", owned, text); });
    return base::sha256(text).hex();
}

std::set<std::string> parts_of(const Check& check) {
    std::set<std::string> parts(check.modules.begin(), check.modules.end());
    parts.insert(check.script_modules.begin(), check.script_modules.end());
    for (const Use& use : check.uses) {
        parts.insert(base::replace_all(use.module + ":" + use.name, " ", ""));
    }
    return parts;
}

std::set<std::string> words_in(const base::Json& text) {
    const auto words = base::split_words(text.text());
    return {words.begin(), words.end()};
}

} // namespace

ImportRecords ImportRecords::load(const Environment& environment) {
    ImportRecords records;
    records.interpreter_ = environment.interpreter.fingerprint;
    records.site_ = environment.scheme.purelib;
    const base::Json json = base::read_json_or_null(records_file(environment));
    if (json["version"].integer() != records_version || json["interpreter"].text() != records.interpreter_) {
        return records;
    }
    records.surroundings_ = json["surroundings"].text();
    if (const base::Json& gpu = json["gpu"]; !gpu.is_null()) {
        records.gpu_ = {gpu["conditions"].text(), gpu["targets"].texts()};
    }
    for (const auto& [text, it] : json["distributions"].members()) {
        if (const auto name = spec::PackageName::parse(text)) {
            Entry& entry = records.entries_[*name];
            entry = {it["stamp"].text(), words_in(it["offers"]), words_in(it["trace"]), it["failure"].text()};
            entry.loaded = words_in(it["loaded"]);
            entry.passed = words_in(it["passed"]);
            entry.is_intact = it["intact"].boolean();
            for (const auto& [word, modules] : it["seekers"].members()) {
                entry.probers[word] = words_in(modules);
            }
        }
    }
    return records;
}

void ImportRecords::save(const Environment& environment) const {
    base::Json::Object distributions;
    for (const auto& [name, entry] : entries_) {
        base::Json::Object probers;
        for (const auto& [word, modules] : entry.probers) {
            probers.emplace_back(word, base::join(modules, " "));
        }
        distributions.emplace_back(name.to_string(), base::Json::Object{{"stamp", entry.stamp},
                                                                        {"offers", base::join(entry.offers, " ")},
                                                                        {"trace", base::join(entry.trace, " ")},
                                                                        {"failure", entry.failure},
                                                                        {"loaded", base::join(entry.loaded, " ")},
                                                                        {"passed", base::join(entry.passed, " ")},
                                                                        {"intact", entry.is_intact},
                                                                        {"seekers", std::move(probers)}});
    }
    const base::Json gpu =
        gpu_ ? base::Json::Object{{"conditions", gpu_->conditions}, {"targets", base::Json::array_of(gpu_->targets)}}
             : base::Json();
    const base::Json json = base::Json::Object{{"version", records_version},
                                               {"gpu", gpu},
                                               {"interpreter", interpreter_},
                                               {"surroundings", surroundings_},
                                               {"distributions", std::move(distributions)}};
    base::try_on_disk([&] { base::write_file_atomically(records_file(environment), json.dump()); });
}

void ImportRecords::renew(const Installed& installed, const Names& changed,
                          const std::function<void(const spec::PackageName&, const Words&, bool)>& on_change) {
    std::vector<std::string> stamps(installed.distributions.size());
    base::parallel_for(stamps.size(), [&](std::size_t i) { stamps[i] = stamp_of(installed.distributions[i]); });
    const auto stamp_now = [&](const Distribution* it) {
        return stamps[static_cast<std::size_t>(it - installed.distributions.data())];
    };
    std::erase_if(entries_, [&](const auto& known) {
        const Distribution* now = installed.find(known.first);
        const bool is_gone = now == nullptr || changed.contains(known.first) || stamp_now(now) != known.second.stamp;
        if (is_gone) {
            on_change(known.first, known.second.offers, true);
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
        *arrived[i].second = {stamp_now(arrived[i].first), offers_of(*arrived[i].first)};
    });
    for (const auto& [distribution, entry] : arrived) {
        on_change(distribution->name(), entry->offers, false);
    }
}

ImportRecords::Touched ImportRecords::catch_up(const Installed& installed, const Names& changed,
                                               const std::set<std::string>& former_modules) {
    Touched touched;
    Words gone;
    std::ranges::transform(former_modules, std::inserter(gone, gone.end()), top_level_of);
    Words by_change = gone;
    Words by_others;
    auto surroundings = std::async(std::launch::async, [&] { return surroundings_of(site_, installed); });
    renew(installed, changed, [&](const spec::PackageName& name, const Words& offers, bool is_gone) {
        gpu_.reset();
        (changed.contains(name) ? by_change : by_others).insert(offers.begin(), offers.end());
        if (is_gone) {
            gone.insert(offers.begin(), offers.end());
        }
        if (changed.contains(name) && offers.contains(and_more)) {
            touched.untraceable.insert(name);
        }
    });
    const std::string earlier = std::exchange(surroundings_, surroundings.get());
    if (earlier != surroundings_) {
        gpu_.reset();
    }
    std::map<spec::PackageName, Words> helpers;
    Names may_pass_on;
    for (auto& [name, entry] : entries_) {
        if (!by_others.empty() || earlier != surroundings_) {
            entry.passed.clear();
        }
        // A power cut may leave the size and the time.
        entry.is_intact = entry.is_intact && earlier == surroundings_;
        if (!shared_words(entry.trace, by_others).empty() || (by_others.contains(at_start) && !entry.trace.empty())) {
            entry.trace.insert(and_more);
        }
        if (by_change.contains(at_start)) {
            touched.checks.insert(name);
        }
        Hints hints;
        for (const std::string& word : shared_words(entry.trace, by_change)) {
            const auto probers = entry.probers.find(word);
            if (probers == entry.probers.end() || gone.contains(word) || entry.trace.contains(and_more)) {
                touched.checks.insert(name);
            } else {
                for (const std::string& it : probers->second) {
                    if (is_of_torch(it)) {
                        touched.probers[name].insert(it);
                    } else {
                        helpers[name].insert(top_level_of(it));
                    }
                }
                add_hints(word, probers->second, hints);
            }
        }
        const auto mentions = [&, &known = entry, &it = name](const Hints& wanted) {
            return it != torch_name() &&
                   (known.loaded.empty() || mentions_any(*installed.find(it), known.loaded, wanted));
        };
        if (touched.checks.contains(name) || (helpers.contains(name) && mentions(hints_of(helpers.at(name))))) {
            may_pass_on.insert(name);
        }
        if (may_pass_on.contains(name) || (!hints.arrivals.empty() && mentions(hints))) {
            touched.checks.insert(name);
        }
    }
    touched.checks.merge(with_other_ways_to(helpers, may_pass_on));
    return touched;
}

Names ImportRecords::with_other_ways_to(const std::map<spec::PackageName, Words>& helpers, const Names& touched) const {
    Names names;
    for (const auto& [name, packages] : helpers) {
        for (const spec::PackageName& other : touched) {
            const Words& offers = entries_.at(other).offers;
            if (shared_words(packages, offers).empty() && !shared_words(entries_.at(name).trace, offers).empty()) {
                names.insert(name);
            }
        }
    }
    return names;
}

bool ImportRecords::vouches_for(const Check& check) const {
    const auto found = entries_.find(check.distribution);
    return found != entries_.end() && !found->second.trace.contains(and_more) && !found->second.passed.empty() &&
           std::ranges::includes(found->second.passed, parts_of(check));
}

Names ImportRecords::intact() const {
    Names names;
    for (const auto& [name, entry] : entries_) {
        if (entry.is_intact) {
            names.insert(name);
        }
    }
    return names;
}

void ImportRecords::note_intact(const Names& names) {
    for (auto& [name, entry] : entries_) {
        entry.is_intact = entry.is_intact || names.contains(name);
    }
}

bool ImportRecords::has_used_torch(const spec::PackageName& name) const {
    const auto found = entries_.find(name);
    return found != entries_.end() && found->second.trace.contains("torch");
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
    entry.passed = result.status == CheckResult::Status::Passed ? parts_of(check) : Words();
    entry.trace.clear();
    entry.probers.clear();
    extend(distribution.name(), result);
    const bool needs_loaded = entry.trace.contains("torch") && distribution.name() != torch_name();
    entry.loaded = needs_loaded ? Words(result.loaded.begin(), result.loaded.end()) : Words();
    for (const spec::PackageName& name : check.awaited) {
        entry.trace.insert(word_for(name));
        entry.probers.erase(word_for(name));
    }
    Words unseen;
    for (const spec::Requirement& requirement : distribution.metadata.requirements) {
        const auto needed = entries_.find(requirement.name);
        std::ranges::copy_if(result.preloaded, std::inserter(unseen, unseen.end()), [&](const std::string& module) {
            return needed != entries_.end() && needed->second.offers.contains(module) && !entry.trace.contains(module);
        });
    }
    // Compiled code can take a module that is loaded already, and leave no sign of it.
    if (!unseen.empty() && std::ranges::any_of(distribution.files(), is_compiled)) {
        entry.trace.merge(unseen);
    }
    // An import that stopped would have gone on to more, and an editable's sources change at any time.
    if (result.status != CheckResult::Status::Passed || distribution.is_editable()) {
        entry.trace.insert(and_more);
    }
}

void ImportRecords::extend(const spec::PackageName& name, const CheckResult& result) {
    Entry& entry = entries_[name];
    const Words earlier = entry.trace;
    entry.trace.insert(result.trace.begin(), result.trace.end());
    if (!entry.trace.contains("torch") || result.probers.contains("torch")) {
        return;
    }
    for (const auto& [word, modules] : result.probers) {
        // What a package of the check's own choosing has found, it may pass on under any name.
        if (base::has(modules, "") || std::ranges::none_of(modules, is_of_torch)) {
            entry.probers.erase(word);
        } else if (entry.probers.contains(word) || !earlier.contains(word)) {
            entry.probers[word].insert(modules.begin(), modules.end());
        }
    }
}

} // namespace rwheel::env
