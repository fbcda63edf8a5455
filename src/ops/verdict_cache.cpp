#include "ops/verdict_cache.h"

#include "base/format.h"
#include "base/hash.h"
#include "base/lists.h"
#include "base/product.h"
#include "base/system.h"
#include "ops/seeds.h"

#include <algorithm>
#include <functional>

namespace rwheel::ops {
namespace {

bool is_seed(const env::Distribution& distribution) {
    return !distribution.inherited && base::has(all_seeds, distribution.name().to_string());
}

std::string key_of(const LockedEnvironment& place, const PreparedChange& change) {
    const env::GpuTarget& gpu = change.facts.gpu;
    std::vector<std::string> parts{std::string(base::product_version()), place.environment.interpreter.fingerprint,
                                   place.environment.interpreter.target.to_string(), place.context.options().catalogue,
                                   base::variable("LD_LIBRARY_PATH").value_or("")};
    if (gpu.runtime != gpu::Runtime::Cpu) {
        parts.push_back(place.context.machine().fingerprint());
        parts.push_back(base::join(gpu.architectures, ","));
    }
    std::ranges::transform(place.installed.distributions, std::back_inserter(parts), &env::Distribution::to_string);
    const auto wheels = std::ssize(parts);
    std::ranges::transform(change.wheels, std::back_inserter(parts), &wheel::StoredWheel::sha256);
    std::sort(parts.begin() + wheels, parts.end());
    return base::sha256(base::join(parts, "\n")).hex();
}

} // namespace

VerdictCache::VerdictCache(const LockedEnvironment& place, const PreparedChange& change) {
    const auto is_editable = [](const Addition& each) { return each.editable; };
    if (!change.wheels.empty() && std::ranges::all_of(place.installed.distributions, is_seed) &&
        std::ranges::none_of(change.summary.install, is_editable)) {
        entry_ = place.context.cache().bucket("verdicts-v1") / key_of(place, change);
    }
}

std::optional<env::Verdict> VerdictCache::find() const {
    const base::Json json = entry_ ? base::read_json_or_null(*entry_) : base::Json();
    if (json.is_null()) {
        return std::nullopt;
    }
    env::Verdict verdict{.gpu_passed = json["gpu_passed"].boolean()};
    for (const std::string& text : json["imported"].texts()) {
        auto name = spec::PackageName::parse(text);
        if (!name) {
            return std::nullopt;
        }
        verdict.imported.push_back(std::move(name).value());
    }
    return verdict;
}

void VerdictCache::keep(const env::Verdict& verdict) const {
    if (entry_ && verdict.findings.empty()) {
        const base::Json json = base::Json::Object{
            {"imported", base::Json::array_of(verdict.imported, std::mem_fn(&spec::PackageName::to_string))},
            {"gpu_passed", verdict.gpu_passed}};
        base::write_file_atomically(*entry_, json.dump());
    }
}

} // namespace rwheel::ops
