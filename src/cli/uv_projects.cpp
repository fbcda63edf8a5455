#include "cli/uv_projects.h"

#include "base/fs/files.h"
#include "base/lists.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "cli/options/flags.h"
#include "cli/settings/uv_settings.h"
#include "ops/project/sync.h"

#include <algorithm>

namespace rwheel::cli {

bool edits_project(const Route& route) {
    const auto installs_nothing = [](const std::string& word) {
        return base::has(base::split_words("--no-sync --frozen --script --help -h"), base::split(word, '=').front());
    };
    return (route.unknown_word == "add" || route.unknown_word == "remove") && route.family.empty() && !route.help &&
           std::ranges::none_of(route.rest, installs_nothing) && !base::variable("UV_NO_SYNC") &&
           !base::variable("UV_FROZEN");
}

int edit_with_real_uv(const Invocation& invocation) {
    return run_real_tool({invocation.real_uv(), invocation.words, {{"UV_NO_SYNC", "1"}}});
}

std::vector<std::string> sync_after_edit(const Route& route) {
    const bool adds = route.unknown_word == "add";
    std::vector<std::string> words{"sync", "--same-parts", adds ? "--inexact" : "--exact"};
    for (std::size_t i = 0; i < route.rest.size(); ++i) {
        const auto joined = base::split_once(route.rest[i], '=');
        const std::string flag(joined ? joined->first : route.rest[i]);
        if (flag == "--active" || flag == "--quiet" || flag == "-q" || flag == "--offline") {
            words.push_back(flag);
        } else if ((adds && (flag == "--optional" || flag == "--group")) || flag == "--package" ||
                   flag == "--project" || flag == "--directory") {
            words.push_back(flag == "--optional" ? "--extra" : flag);
            words.emplace_back(joined ? joined->second : route.rest.at(++i));
        }
    }
    return words;
}

void pass_on_project_command(const Invocation& invocation, const Route& route, const Arguments& arguments,
                             std::string_view reason, Console& console) {
    std::vector<Value> named = flag_source(arguments)(flags::project);
    named = named.empty() ? uv_variables(Dialect::Uv)(flags::project) : named;
    const auto workspace = ops::Workspace::find(named.empty() ? base::current_directory() : named.back().path());
    const bool has_own_torch = workspace && ops::has_own_torch(*workspace);
    if (has_own_torch && route.command->name == "sync") {
        return;
    }
    console.note(
        fmt::format("{}, so the real uv takes this command{}", reason, has_own_torch ? ", without its sync" : ""));
    invocation.pass_on(has_own_torch);
}

} // namespace rwheel::cli
