#include "ops/change/aliases.h"

#include "base/fs/temp_directory.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "wheel/wheel_writer.h"

#include <algorithm>

namespace rwheel::ops {

extern const std::string_view alias_script;

namespace {

base::Path wheel_of_alias(const Context& context, const catalogue::Alias& alias) {
    const base::Json facts = base::Json::Object{{"modules", base::Json::array_of(alias.modules)},
                                                {"like", alias.like},
                                                {"names", base::Json::array_of(alias.names)},
                                                {"model_urls", alias.model_urls}};
    const std::string code = base::replace_all(alias_script, "Any] = {}", "Any] = " + facts.dump());
    const std::string stem = base::replace_all(alias.name.to_string(), "-", "_");
    const spec::Version version = alias.requirement().specifier.pinned_version().value();
    const base::Path folder = context.cache().bucket(wheel::Bucket::Repacked) / base::sha256(stem + code).hex();
    const base::Path name = base::to_path(fmt::format("{}-{}-py3-none-any.whl", stem, version));
    if (!base::exists(folder / name)) {
        const std::string record = fmt::format("{}-{}.dist-info/", stem, version);
        const base::TempDirectory draft = context.cache().temp_directory("alias");
        wheel::write_wheel(draft.path() / name,
                           {{fmt::format("_{}.py", stem), code},
                            {stem + ".pth", fmt::format("import _{}\n", stem)},
                            {record + "METADATA",
                             fmt::format("Metadata-Version: 2.1\nName: {}\nVersion: {}\nSummary: Old names for {}\n",
                                         alias.name, version, base::join(alias.modules, ", "))},
                            {record + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}});
        base::create_directories(folder.parent_path());
        base::rename_directory_if_vacant(draft.path(), folder);
    }
    return folder / name;
}

} // namespace

Goal with_aliases(const Context& context, Goal goal, const EnvironmentState& environment) {
    for (const catalogue::Alias& alias : context.catalogue().aliases) {
        const auto names_it = [&](const Demands& demands) {
            return std::ranges::any_of(demands, [&](const Demand& it) { return it.name == alias.name && !it.source; });
        };
        const auto brings_it = [&](const env::LearnedBound& it) { return it.requirement.name == alias.name; };
        if (names_it(goal.requirements) || names_it(environment.requirements) ||
            std::ranges::any_of(environment.state.bounds, brings_it)) {
            goal.constraints.push_back(
                {{.name = alias.name, .source = {{.url = base::file_url(wheel_of_alias(context, alias))}}},
                 Asker::Repair,
                 "rwheel makes it"});
        }
    }
    return goal;
}

} // namespace rwheel::ops
