#include "ops/repair/hints.h"

#include "base/fs/files.h"
#include "base/hash.h"
#include "base/text/format.h"

namespace rwheel::ops {
namespace {

base::Path hint_file(const wheel::Cache& cache, const spec::PackageName& name, const spec::Version& version,
                     const spec::PackageName& culprit) {
    return cache.bucket(wheel::Bucket::Hints) / base::sha256(fmt::format("{} {} {}", name, version, culprit)).hex();
}

} // namespace

void keep_hint(const wheel::Cache& cache, const env::LearnedBound& bound) {
    base::try_on_disk([&] {
        base::write_file_atomically(hint_file(cache, bound.of, bound.version, bound.requirement.name),
                                    bound.requirement.specifier.to_string());
    });
}

std::optional<spec::SpecifierSet> hint_for(const wheel::Cache& cache, const spec::PackageName& name,
                                           const spec::Version& version, const spec::PackageName& culprit) {
    std::optional<std::string> text;
    base::try_on_disk([&] { text = base::read_file_if_present(hint_file(cache, name, version, culprit)); });
    const auto specifier = spec::SpecifierSet::parse(text.value_or(""));
    return specifier && !specifier->empty() ? std::optional(*specifier) : std::nullopt;
}

} // namespace rwheel::ops
