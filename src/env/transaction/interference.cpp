#include "env/transaction/interference.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "env/packages/installed.h"
#include "env/packages/paths.h"
#include "env/transaction/listed_files.h"

#include <algorithm>

namespace rwheel::env {
namespace {

class InterferenceFinder {
public:
    InterferenceFinder(const Environment& environment, const Journal& journal)
        : environment_(environment), journal_(journal), work_(journal.work_folder(environment)),
          installed_(Installed::scan(environment)),
          opened_ns_(base::file_info(Journal::file_of(environment)).value_or(base::FileInfo()).modified_ns) {
        for (const Swap& swap : journal.swaps) {
            if (const RecordName name = RecordName::of(swap.path); name.package) {
                records_.emplace_back(&swap, name);
            }
        }
    }

    Interference find() && {
        for (const Distribution& distribution : installed_.distributions) {
            if (is_foreign(distribution)) {
                keep(distribution);
            }
        }
        for (const auto& [swap, name] : records_) {
            const base::Path path = base::to_path(swap->path);
            if (swap->arrives && !base::exists(work_ / "new" / path) && !base::exists(environment_.root() / path)) {
                found_.packages.insert(*name.package);
            }
        }
        for (const auto& [swap, name] : records_) {
            if (swap->leaves && found_.packages.contains(*name.package)) {
                add_files(work_ / "old", swap->path, found_.not_returning);
            }
        }
        return std::move(found_);
    }

private:
    [[nodiscard]] bool is_in_transaction(const spec::PackageName& package) const {
        return std::ranges::any_of(records_, [&](const auto& record) { return record.second.package == package; });
    }

    [[nodiscard]] bool has_arrived(const Distribution& distribution) const {
        const std::string record = environment_.relative(distribution.folder) + '/';
        return std::ranges::any_of(journal_.swaps, [&](const Swap& swap) {
            return swap.arrives && record.starts_with(swap.path + '/') &&
                   !base::exists(work_ / "new" / base::to_path(record));
        });
    }

    [[nodiscard]] bool is_foreign(const Distribution& distribution) const {
        if (distribution.inherited) {
            return false;
        }
        const auto record = base::file_info(distribution.folder / "RECORD");
        const bool is_unplanned =
            is_in_transaction(distribution.name()) &&
            std::ranges::count(journal_.swaps, environment_.relative(distribution.folder), &Swap::path) == 0;
        return record && (record->modified_ns >= opened_ns_ || is_unplanned) &&
               distribution.installer() != installer_name;
    }

    [[nodiscard]] bool earlier_version_meets(const spec::Requirement& requirement) const {
        return std::ranges::any_of(records_, [&](const auto& record) {
            const RecordName& name = record.second;
            return record.first->leaves && name.package == requirement.name && name.version &&
                   requirement.specifier.contains(*name.version);
        });
    }

    void keep(const Distribution& distribution) {
        if (!base::add_once(kept_, &distribution)) {
            return;
        }
        if (is_in_transaction(distribution.name())) {
            found_.packages.insert(distribution.name());
        }
        add_files(environment_.root(), environment_.relative(distribution.folder), found_.staying);
        for (const spec::Requirement& requirement : distribution.metadata.requirements) {
            const Distribution* needed = installed_.find(requirement.name);
            if (needed != nullptr && requirement.marker.evaluate(environment_.interpreter.target.markers()) &&
                has_arrived(*needed) && !earlier_version_meets(requirement)) {
                keep(*needed);
            }
        }
    }

    void add_files(const base::Path& tree, const std::string& record, std::set<std::string>& keys) const {
        keys.insert(file_key(record));
        for (const wheel::RecordEntry& row : listed_files(tree, record, environment_)) {
            keys.insert(file_key(row.path));
        }
    }

    const Environment& environment_;
    const Journal& journal_;
    base::Path work_;
    Installed installed_;
    std::int64_t opened_ns_;
    /// The `.dist-info` folders that the transaction moves.
    std::vector<std::pair<const Swap*, RecordName>> records_;
    std::vector<const Distribution*> kept_;
    Interference found_;
};

} // namespace

Interference Interference::find(const Environment& environment, const Journal& journal) {
    return InterferenceFinder(environment, journal).find();
}

} // namespace rwheel::env
