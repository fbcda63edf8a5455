#pragma once

#include "resolver/resolve.h"
#include "support/folders.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::test {

struct TestRelease {
    std::string name;
    std::string version;
    std::vector<std::string> requirements;
    std::string requires_python;
    std::vector<std::string> wheel_tags{"py3-none-any"};
    bool sdist = false;
    bool yanked = false;
    std::vector<std::string> extras;

    [[nodiscard]] std::string metadata() const;
};

/// A simple index in a folder, with metadata files but no archives. It also answers for its source distributions.
class TestIndex : public resolver::SourceReader {
public:
    TestIndex(std::initializer_list<TestRelease> releases = {});

    void add(const TestRelease& release);
    [[nodiscard]] index::Location location() const;
    /// Serves `release` as a source archive outside the index, and returns its URL.
    std::string add_archive(const TestRelease& release);
    spec::CoreMetadata metadata(resolver::Artifact& source) override;

    /// A problem with this index and these requirements.
    [[nodiscard]] resolver::Problem problem(const std::vector<std::string>& requirements) const;
    resolver::Resolution resolve(const resolver::Problem& problem, const resolver::Policy& policy = {});

    spec::Target target;

private:
    base::TempDirectory folder_ = scratch_directory();
    std::map<std::string, std::string> pages_;
    std::map<std::string, std::string> sources_;
};

resolver::Demand demand(const std::string& text);
resolver::InstalledPackage installed(const TestRelease& release);
/// "a==1 b==2", with "a==1(kept)" for an installed copy that stays.
std::string summary(const resolver::Resolution& resolution);

} // namespace rwheel::test
