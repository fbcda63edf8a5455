#pragma once

#include "env/environment.h"
#include "env/state.h"
#include "ops/context.h"
#include "ops/records/choice_record.h"
#include "spec/requirement.h"
#include "wheel/gpu_code/gpu_code.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// One step from a package back towards a request for it.
struct ChainLink {
    /// Both are empty where the user or rwheel asks.
    std::string name;
    std::string version;
    std::string requirement;
    std::string text;
    /// Why `name` is here in its turn.
    std::vector<ChainLink> because;
    /// That is shown elsewhere in the tree.
    bool repeated = false;
};

/// The answer to `rwheel why`.
struct Explanation {
    std::string name;
    /// Empty if it is not installed.
    std::string version;
    /// Whether anything at all is known of the name.
    bool found = false;
    std::string installer;
    std::string satisfied_by;
    bool held = false;

    /// The name that was asked about, if it is a module of this distribution.
    std::string module;
    /// Why it is here, and why it is not newer, a sentence each.
    std::vector<std::string> answer;
    /// The shortest first.
    std::vector<ChainLink> chains;
    /// What keeps out the newer versions that there are, or may be.
    std::vector<std::string> held_back_by;
    /// Requirements under extras or markers that do not apply.
    std::vector<std::string> dormant;
    /// Its source and the builds passed over; mostly empty unless rwheel installed it.
    ChoiceRecord choice;
    /// Installed packages that import it without depending on it.
    std::vector<std::string> imported_by;
    std::string verification;
    /// Its files that have GPU code.
    wheel::GpuCode gpu_code;
    /// The transactions that brought, removed or refused it, oldest first.
    std::vector<env::HistoryEntry> history;

    /// For `why NAME==VERSION`: what was asked about, and why that is not installed.
    std::string asked;
    std::vector<std::string> why_not;

    /// Whether the text has all of it. If not, it fits a screen.
    bool is_complete = false;

    /// Several lines, each ending in a line feed.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] base::Json to_json() const;
};

/// Uses no network, and works whichever tool built the environment.
Explanation explain(const Context& context, const env::Environment& environment, const spec::Requirement& question);

} // namespace rwheel::ops
