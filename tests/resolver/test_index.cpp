#include "resolver/test_index.h"

#include "base/fs/files.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "support/cpython.h"

namespace rwheel::test {

std::string TestRelease::metadata() const {
    std::string text = fmt::format("Metadata-Version: 2.3\nName: {}\nVersion: {}\nRequires-Python: {}\n", name, version,
                                   requires_python);
    for (const std::string& requirement : requirements) {
        text += fmt::format("Requires-Dist: {}\n", requirement);
    }
    for (const std::string& extra : extras) {
        text += fmt::format("Provides-Extra: {}\n", extra);
    }
    return text;
}

TestIndex::TestIndex(std::initializer_list<TestRelease> releases)
    : target(test::cpython(*spec::Version::parse("3.12"), *spec::Platform::parse("linux"))) {
    base::create_directories(folder_.path() / "simple");
    for (const TestRelease& release : releases) {
        add(release);
    }
}

void TestIndex::add(const TestRelease& release) {
    const auto name = *spec::PackageName::parse(release.name);
    const base::Path folder = folder_.path() / "simple" / name.to_string();
    const auto link = [&](const std::string& filename, std::string_view attributes) {
        pages_[name.to_string()] +=
            fmt::format("<a href=\"{0}\" data-requires-python=\"{1}\" {2} {3}>{0}</a>\n", filename,
                        base::replace_all(base::replace_all(release.requires_python, ">", "&gt;"), "<", "&lt;"),
                        release.yanked ? "data-yanked=\"\"" : "", attributes);
    };
    for (const std::string& tag : release.wheel_tags) {
        const std::string filename = fmt::format("{}-{}-{}.whl", name.escaped(), release.version, tag);
        base::write_file(folder / (filename + ".metadata"), release.metadata());
        link(filename, "data-core-metadata=\"true\"");
    }
    if (release.sdist) {
        const std::string filename = fmt::format("{}-{}.tar.gz", name.escaped(), release.version);
        sources_[filename] = release.metadata();
        link(filename, "");
    }
    base::write_file(folder / "index.html", pages_[name.to_string()]);
}

std::string TestIndex::add_archive(const TestRelease& release) {
    const std::string name = release.name + "-" + release.version;
    sources_[name] = release.metadata();
    return "https://example.invalid/" + name;
}

index::Location TestIndex::location() const {
    return *index::Location::simple(base::file_url(folder_.path() / "simple"));
}

spec::CoreMetadata TestIndex::metadata(resolver::Artifact& source) {
    return *spec::CoreMetadata::parse(sources_.at(source.file->filename));
}

resolver::Problem TestIndex::problem(const std::vector<std::string>& requirements) const {
    resolver::Problem problem{.indexes = {.locations = {location()}}};
    for (const std::string& text : requirements) {
        problem.requirements.push_back(demand(text));
    }
    return problem;
}

resolver::Resolution TestIndex::resolve(const resolver::Problem& problem, const resolver::Policy& policy) {
    base::Reporter silent;
    index::Client client({.cache_directory = folder_.path() / "cache", .offline = true}, silent);
    return resolver::resolve(problem, target, client, *this, policy);
}

resolver::Demand demand(const std::string& text) {
    return *spec::UserRequirement::parse(text);
}

resolver::InstalledPackage installed(const TestRelease& release) {
    return {*spec::CoreMetadata::parse(release.metadata())};
}

std::string summary(const resolver::Resolution& resolution) {
    std::vector<std::string> pins;
    pins.reserve(resolution.packages.size());
    for (const resolver::ResolvedPackage& package : resolution.packages) {
        pins.push_back(fmt::format("{}=={}{}", package.name(), package.version(), package.artifact ? "" : "(kept)"));
    }
    return base::join(pins, " ");
}

} // namespace rwheel::test
