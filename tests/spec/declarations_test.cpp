#include "base/text/format.h"
#include "spec/conda_environment.h"
#include "spec/dependency_table.h"
#include "spec/readme.h"
#include "support/catch.h"

using namespace rwheel;
using namespace rwheel::spec;

TEST_CASE("conda's versions in the words of PEP 440") {
    const auto [text, name, versions] = GENERATE(table<std::string, std::string, std::string>({
        {"numpy", "numpy", ""},
        {"numpy=1.19", "numpy", "==1.19.*"},
        {"numpy=1.19.2", "numpy", "==1.19.2"},
        {"numpy==1.19", "numpy", "==1.19"},
        {"numpy 1.19.*", "numpy", "==1.19.*"},
        {"numpy >=1.19, <2", "numpy", ">=1.19,<2"},
        {"conda-forge::NumPy=1.19.2=py38h54aff64_0", "numpy", "==1.19.2"},
        {"pytorch=1.11.0=py3.8_cuda11.3_cudnn8.2.0_0", "pytorch", "==1.11.0"},
        {"jpeg=9e", "jpeg", ""},
        {"numpy=1.2|1.4", "numpy", ""},
    }));
    CAPTURE(text);
    const CondaPackage package = CondaPackage::parse(text);
    CHECK(package.name == name);
    CHECK(package.versions == *SpecifierSet::parse(versions));
}

TEST_CASE("Poetry's versions in the words of PEP 440") {
    const auto [text, versions] = GENERATE(table<std::string, std::string>({
        {"*", ""},
        {"1.2.3", "==1.2.3"},
        {"1.2.*", "==1.2.*"},
        {"^1.2.3", ">=1.2.3,<2"},
        {"^0.2.3", ">=0.2.3,<0.3"},
        {"^0.0.3", ">=0.0.3,<0.0.4"},
        {"^0.0", ">=0.0,<0.1"},
        {"^0", ">=0,<1"},
        {"~1.2.3", ">=1.2.3,<1.3"},
        {"~1", ">=1,<2"},
        {"~=1.2", "~=1.2"},
        {">= 1.2 < 1.5", ">=1.2,<1.5"},
        {"^1.2 || ^3", ">=1.2,<4"},
    }));
    CAPTURE(text);
    CHECK(*parse_poetry_versions(text) == *SpecifierSet::parse(versions));
}

TEST_CASE("a README's commands name packages, and its prose does not") {
    const auto [text, packages] = GENERATE(table<std::string, std::string>({
        {"```\npip install a b==1 # c\n```", "a b==1"},
        {"    $ python3 -m pip install -U a \\\n  'b>=2'", "a b>=2"},
        {"Run `cd x && pip3 install a`.", "a"},
        {"pip install the packages below", ""},
        {"Do not use `pip install bark`.", ""},
        {"```\npip install a --index-url https://example.org\n```", ""},
        {"```\npip install -r requirements.txt\npip install .\npip install <name>\n```", ""},
    }));
    CAPTURE(text);
    CHECK(base::join(Readme::parse(text, "README.md").packages, " ") == packages);
}
