#include "ops/changes.h"
#include "base/text/format.h"

#include <algorithm>
#include <functional>

namespace rwheel::ops {

std::string MovedLine::to_string() const {
    return fmt::format("`{}` {}: {}", line, version.empty() ? "is left out" : "becomes " + version, reason);
}

base::Json MovedLine::to_json() const {
    return base::Json::Object{{"name", line.name.to_string()},
                              {"wanted", line.specifier.to_string()},
                              {"version", base::Json::text_or_null(version)},
                              {"reason", reason}};
}

Changes Changes::with_sizes(const backend::Solution& solution) && {
    for (Addition& addition : install) {
        if (const auto size = solution.sizes.find(*spec::PackageName::parse(addition.release.name));
            size != solution.sizes.end()) {
            addition.size = size->second.bytes;
        }
    }
    download = solution.download_size();
    return std::move(*this);
}

void Changes::add_removals(const Changes& other) {
    remove.insert(remove.end(), other.remove.begin(), other.remove.end());
    std::ranges::stable_sort(remove, {}, &env::Release::name);
    spellings.insert(other.spellings.begin(), other.spellings.end());
}

base::Json Changes::to_json() const {
    base::Json::Array packages;
    base::Json::Array placeholders;
    for (const Addition& addition : install) {
        base::Json json = addition.release.to_json();
        if (addition.satisfied_by.empty()) {
            json.set("url", addition.url);
            if (addition.size) {
                json.set("size", *addition.size);
            }
            packages.push_back(std::move(json));
        } else {
            json.set("by", addition.satisfied_by);
            placeholders.push_back(std::move(json));
        }
    }
    const auto repair_to_json = [](const env::LearnedBound& bound) {
        return base::Json::Object{{"name", bound.of.to_string()},
                                  {"version", bound.version.to_string()},
                                  {"requirement", bound.requirement.to_string()},
                                  {"reason", bound.reason}};
    };
    const auto lack_to_json = [](const GpuLack& it) {
        return base::Json::Object{{"name", it.name}, {"version", it.version}, {"text", it.text}};
    };
    return base::Json::Object{{"install", std::move(packages)},
                              {"remove", base::Json::array_of(remove, std::mem_fn(&env::Release::to_json))},
                              {"satisfied", std::move(placeholders)},
                              {"repairs", base::Json::array_of(repairs, repair_to_json)},
                              {"without_gpu", base::Json::array_of(without_gpu, lack_to_json)},
                              {"trials", trials}};
}

} // namespace rwheel::ops
