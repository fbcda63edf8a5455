#include "ops/repair/hints.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"
#include "base/text/text.h"

namespace rwheel::ops {
namespace {

base::Path hint_file(const wheel::Cache& cache, const spec::PackageName& name, const spec::Version& version,
                     const spec::PackageName& culprit) {
    return cache.bucket(wheel::Bucket::Hints) / base::sha256(fmt::format("{} {} {}", name, version, culprit)).hex();
}

} // namespace

void keep_hint(const wheel::Cache& cache, const env::LearnedBound& bound, const std::optional<spec::Version>& failed) {
    base::try_on_disk([&] {
        base::write_file_atomically(
            hint_file(cache, bound.of, bound.version, bound.requirement.name),
            fmt::format("{}\n{}", bound.requirement.specifier, failed ? failed->to_string() : ""));
    });
}

std::optional<Hint> hint_for(const wheel::Cache& cache, const spec::PackageName& name, const spec::Version& version,
                             const spec::PackageName& culprit) {
    std::optional<std::string> text;
    base::try_on_disk([&] { text = base::read_file_if_present(hint_file(cache, name, version, culprit)); });
    std::string_view rest = text ? *text : std::string_view();
    const auto specifier = spec::SpecifierSet::parse(base::take_line(rest));
    if (!specifier || specifier->empty()) {
        return std::nullopt;
    }
    const auto failed = spec::Version::parse(rest);
    return Hint{*specifier, failed ? std::optional(*failed) : std::nullopt};
}

} // namespace rwheel::ops
