#include "cli/output/pip_lines.h"

#include "base/text/format.h"
#include "cli/options/flags.h"

#include <algorithm>

namespace rwheel::cli {
namespace {

std::string_view name_in(std::string_view requirement) {
    return requirement.substr(0, requirement.find_first_of("[<>=!~;@ "));
}

} // namespace

void print_as_pip(const Session& session, std::string_view text) {
    if (session.dialect() == Dialect::Pip && session.console().verbosity() >= Verbosity::Normal &&
        !session.wants_json() && session.settings().text(flags::install_report) != "-") {
        session.console().print(text);
    }
}

std::string closing_lines(const ops::Changes& changes, const std::vector<std::string>& operands, bool dry_run) {
    const auto name_of = [&](const env::Release& release) {
        const auto found = changes.spellings.find(release.name);
        return found == changes.spellings.end() || found->second.empty() ? release.name : found->second;
    };
    const auto as_typed = [&](const std::string& requirement) {
        const std::string_view name = name_in(requirement);
        const auto typed = std::ranges::find(operands, spec::normalize_name(name),
                                             [](const std::string& it) { return spec::normalize_name(name_in(it)); });
        return typed == operands.end() ? requirement : std::string(name_in(*typed)) + requirement.substr(name.size());
    };
    std::string text;
    for (const ops::Kept& kept : changes.kept) {
        text +=
            fmt::format("Requirement already satisfied: {} in {}{} ({})\n", as_typed(kept.requirement), kept.location,
                        kept.dependent.empty() ? "" : fmt::format(" (from {})", kept.dependent), kept.version);
    }
    std::vector<std::string> names;
    std::vector<std::string> releases;
    for (const ops::Addition& addition : changes.install) {
        names.push_back(as_typed(name_of(addition.release)));
        releases.push_back(fmt::format("{}-{}", names.back(), addition.release.version));
    }
    if (dry_run) {
        return text + (releases.empty() ? "" : fmt::format("Would install {}\n", base::join(releases, " ")));
    }
    text += names.empty() ? "" : fmt::format("Installing collected packages: {}\n", base::join(names, ", "));
    for (const env::Release& release : changes.remove) {
        text += fmt::format("{0}Found existing installation: {1} {2}\n{0}Uninstalling {1}-{2}:\n{0}  Successfully "
                            "uninstalled {1}-{2}\n",
                            names.empty() ? "" : "    ", name_of(release), release.version);
    }
    return text + (releases.empty() ? "" : fmt::format("Successfully installed {}\n", base::join(releases, " ")));
}

} // namespace rwheel::cli
