// An input is the files `0`, `1` and so on, with a form feed between them.
#include "spec/requirements_file.h"

#include "base/text/text.h"
#include "fuzz.h"

using namespace rwheel;

namespace {

base::Result<spec::RequirementsFile> read_files(std::string_view input) {
    const auto files = base::split(input, '\f');
    const auto read = [&](const std::string& location) {
        const auto number = base::parse_unsigned(location.substr(location.rfind('/') + 1));
        if (!number || *number >= files.size()) {
            throw base::not_found("no such file");
        }
        return std::string(files[*number]);
    };
    const auto variable = [](const std::string& name) {
        return name == "TOKEN" ? std::optional<std::string>("a value") : std::nullopt;
    };
    return spec::RequirementsFile::read("0", {read, variable, [](const base::Path&) { return true; }});
}

/// A lock holds what a package's metadata says in this form, so it must not grow into more lines or options.
void check_printed(const spec::UserRequirement& requirement) {
    const auto again = read_files(requirement.to_string());
    require(!again || (again->requirements.size() == 1 && again->constraints.empty() && !again->index_url &&
                       again->extra_index_urls.empty() && again->find_links.empty() && again->warnings.empty()),
            "a printed requirement is one requirement and nothing else");
}

} // namespace

void check_input(std::string_view input) {
    if (const auto file = read_files(input)) {
        for (const spec::UserRequirement& requirement : file->requirements) {
            check_printed(requirement);
        }
    }
}
