#pragma once

#include "ops/install/install.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace rwheel::ops {

struct DoctorFinding {
    enum class Severity {
        Advice,     ///< Nothing is broken.
        Fixable,    ///< `doctor --fix` has a cure.
        Searchable, ///< `doctor --fix` will look for one among other versions.
        Manual,
    };

    /// In kebab case, such as "missing-files".
    std::string kind;
    Severity severity = Severity::Fixable;
    std::string text;
    /// May be empty.
    std::string remedy;
    /// The package or program that fails to load or goes without; may be empty.
    std::string subject;

    [[nodiscard]] base::Json to_json() const;
};

/// What an examination is not to call fixable.
struct Exemptions {
    enum class KeptEdits { None, UnlessAtFault, All };

    /// Edits may be at fault only where their package does not import.
    KeptEdits kept_edits = KeptEdits::None;
    /// The texts of failed imports that the package's original files do not cure.
    std::vector<std::string> not_from_edits;
    /// The texts of findings that a repair has failed to cure.
    std::vector<std::string> searched_in_vain;
    /// Whether an import is spared if it has passed, and nothing that it depends on has changed since.
    bool trusts_records = false;
};

/// What `rwheel doctor` found.
struct Examination {
    /// Empty if only the machine was examined.
    base::Path environment;
    std::size_t packages = 0;
    std::vector<DoctorFinding> findings;
    /// What cures all that is fixable.
    Goal cure;
    /// The packages whose edits are to stay.
    std::set<spec::PackageName> edited;
    /// Those whose edits may be at fault, and that the cure reinstalls, each with the text of its failure.
    std::map<spec::PackageName, std::string> suspect_edits;
    /// The edited files of those among them that lack files too, which may be the fault instead.
    decltype(Goal::kept_edits) edits_beside_gaps;

    /// With the secrets that its URLs need. Throws if a variable for one is not set.
    [[nodiscard]] Goal revealed_cure() const;
    /// For one that follows a fix: what is left is not offered again.
    void give_up();

    [[nodiscard]] bool healthy() const;
    [[nodiscard]] std::size_t count(DoctorFinding::Severity severity) const;
    /// Several lines, each ending in a line feed.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// Works on any environment, whoever built it, and uses no network. `settings` are the indexes and options for a cure.
Examination examine(const Context& context, const env::Environment& environment, const Request& settings,
                    const ChangeOptions& options, const Exemptions& exemptions = {});

/// Adds what `cure` demands beyond the settings that both were made from.
void add_cure(const Goal& cure, Goal& goal);
/// The parts of a cure that have had to give way.
std::vector<DoctorFinding> left_uncured(const std::vector<resolver::Concession>& concessions);
/// Applies the cure as one transaction. A part of it that cannot be had is left out, with a warning.
Changes mend(const Context& context, const env::Environment& environment, const Examination& examination,
             const Options& settings, const ChangeOptions& options);

/// The machine alone, for the newest torch that suits it.
Examination examine_machine(const Context& context);

} // namespace rwheel::ops
