#include "spec/conda_environment.h"
#include "spec/dependency_table.h"
#include "spec/readme.h"

#include "fuzz.h"

using namespace rwheel;

void check_input(std::string_view input) {
    if (const auto conda = spec::CondaEnvironment::parse(input, "environment.yml")) {
        require(conda->pip_lines.size() <= 2 * input.size(), "no alias multiplies the lines");
    }
    if (const auto versions = spec::parse_poetry_versions(input)) {
        require(static_cast<bool>(spec::SpecifierSet::parse_leniently(versions->to_string())),
                "Poetry's range can be written");
    }
    for (const spec::UserRequirement& line : spec::Readme::parse(input, "README.md").packages) {
        require(!line.source || !line.source->url.starts_with("file:"), "a README names no file of this machine");
    }
}
