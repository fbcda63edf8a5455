#include "env/verify/uses.h"

#include "base/fs/files.h"
#include "base/fs/temp_directory.h"
#include "base/hash.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/json.h"
#include "base/text/text.h"
#include "env/verify/check_home.h"
#include "env/verify/modules.h"

#include <algorithm>

namespace rwheel::env {

extern const std::string_view uses_script;

std::vector<ProgramImports> read_imports(const std::vector<Program>& programs, const base::Path& folder,
                                         const Environment& environment, const wheel::Cache& cache,
                                         const std::vector<std::string>& known) {
    if (programs.empty()) {
        return {};
    }
    const auto to_json = [](const Program& it) {
        const auto text_of = [](const base::Path& path) { return base::to_text(path); };
        return base::Json::Object{{"file", text_of(it.entry)},
                                  {"code", it.code},
                                  {"fixed", it.is_path_fixed},
                                  {"path", base::Json::array_of(it.path, text_of)}};
    };
    const std::string key =
        fmt::format("{} {} {}", base::to_text(folder), environment.interpreter.target.python(), uses_script);
    base::Path kept;
    base::try_on_disk([&] {
        base::create_directories(cache.bucket(wheel::Bucket::Imports));
        kept = cache.bucket(wheel::Bucket::Imports) / base::sha256(key).hex();
    });
    const base::Json plan = base::Json::Object{{"application", base::to_text(folder)},
                                               {"cache", base::to_text(kept)},
                                               {"entries", base::Json::array_of(programs, to_json)},
                                               {"known", base::Json::array_of(known)}};
    const Interpreter& python = environment.interpreter;
    const bool is_planned = !base::exists(python.executable);
    base::Command command{.program = is_planned ? python.base_executable : python.executable,
                          .arguments = {is_planned ? "-IBS" : "-IB", "-c", std::string(uses_script)},
                          .input = plan.dump()};
    // Packages' `.pth` files run as it starts.
    const base::TempDirectory scratch(base::system_temp_directory(), "rwheel-check-");
    CheckHome(scratch.path()).apply_to(command);
    const base::Outcome outcome = base::run(command);
    // A .pth file may print before it does.
    const std::vector<std::string_view> lines = base::split_lines(outcome.output);
    const auto found = base::Json::parse(lines.empty() ? "" : lines.back());
    if (!found || found->items().size() != programs.size()) {
        throw base::bad_input(fmt::format("could not read what {} imports:\n{}", programs.front().name, outcome.errors),
                              "`--verify off` does without that");
    }
    std::vector<ProgramImports> all(programs.size());
    for (std::size_t i = 0; i < programs.size(); ++i) {
        for (const base::Json& it : found->items()[i]["unread"].items()) {
            all[i].unread.push_back({it["path"].text(), it["error"].text(), it["remedy"].text()});
        }
        for (const base::Json& it : found->items()[i]["uses"].items()) {
            all[i].uses.push_back({programs[i].name, it["module"].text(), it["name"].text(), it["place"].text()});
            if (it["absent"].boolean()) {
                all[i].absent.push_back(all[i].uses.back());
            }
        }
    }
    return all;
}

std::vector<Use> uses_of(const std::vector<std::string>& modules, const std::vector<Use>& uses,
                         const std::optional<spec::PackageName>& distribution) {
    std::vector<Use> found;
    std::ranges::copy_if(uses, std::back_inserter(found), [&](const Use& use) {
        const std::string path = fmt::format("{}.{}.", use.module, use.name);
        return (distribution && use.distribution == distribution) ||
               std::ranges::any_of(modules, [&](const std::string& it) { return path.starts_with(it + "."); });
    });
    return found;
}

Names used_distributions(const Installed& installed, const std::vector<Use>& uses) {
    Names names;
    for (const Distribution& it : installed.distributions) {
        if (!uses.empty() && !uses_of(importable_modules(it), uses).empty()) {
            names.insert(it.name());
        }
    }
    return names;
}

} // namespace rwheel::env
