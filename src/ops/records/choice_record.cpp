#include "ops/records/choice_record.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "env/verify/check_plan.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

using base::Json;

template <typename Values>
std::vector<std::string> texts_of(const Values& values) {
    std::vector<std::string> texts;
    std::ranges::transform(values, std::back_inserter(texts), [](const auto& value) { return value.to_string(); });
    return texts;
}

} // namespace

ChoiceRecord ChoiceRecord::of(const resolver::ResolvedPackage& package, const Solution& solution) {
    const resolver::Artifact& artifact = package.artifact.value();
    ChoiceRecord record{artifact.url(), artifact.file ? artifact.file->index : "", package.index_reason,
                        texts_of(package.extras)};
    for (const resolver::Edge& edge : package.edges) {
        const resolver::Dependency& dependency = edge.dependency;
        // Bounds and earlier requests are in the state, and what a doctor or a repair demands does not last.
        const bool is_kept_here = edge.rank() != Rank::Bound && edge.rank() != Rank::Earlier &&
                                  edge.rank() != Rank::Installed && edge.asker != Asker::Doctor &&
                                  edge.asker != Asker::Repair;
        if ((!dependency.reason.empty() || dependency.constraint_only) && is_kept_here) {
            record.added.push_back(
                {edge.from ? edge.from->to_string() : "", dependency.requirement.to_string(),
                 dependency.reason.empty() ? fmt::format("a constraint from {}", edge.origin) : dependency.reason,
                 dependency.constraint_only});
        }
    }
    record.index_is_flat = package.index && package.index->is_flat();
    // A lock gives each file's own, which says nothing of the wheel for another Python.
    if (package.index || (artifact.file && artifact.file->filename.ends_with("-any.whl"))) {
        record.hashes = artifact.allowed_hashes;
    }
    if (package.name() == env::torch_name()) {
        record.passed_backends = solution.passed_backends;
    }
    return std::move(record).with_passed_over(package);
}

ChoiceRecord ChoiceRecord::with_passed_over(const resolver::ResolvedPackage& package) && {
    for (const resolver::Edge& edge : package.edges) {
        if (!edge.dependency.given_up.empty() && (edge.is_users() || edge.rank() == Rank::Application)) {
            base::add_once(given_up, resolver::Adaptation::text_of(edge.name(), edge.dependency.given_up));
        }
    }
    passed_over.clear();
    for (const resolver::PassedOver& passed : package.passed_over) {
        passed_over.push_back({texts_of(passed.versions), passed.reason});
    }
    return std::move(*this);
}

ChoiceRecord ChoiceRecord::from_json(const Json& json) {
    ChoiceRecord record{json["url"].text(), json["index"].text(), json["index_reason"].text(), json["extras"].texts()};
    record.index_is_flat = json["index_is_flat"].boolean();
    record.given_up = json["given_up"].texts();
    record.without_kernels = json["without_kernels"].text();
    // A lock spells an index as its author did, and uv writes PyPI's without the last slash.
    if (!record.index_is_flat && record.index.ends_with("/simple")) {
        record.index += '/';
    }
    for (const std::string& text : json["hashes"].texts()) {
        if (const auto hash = spec::FileHash::parse(text)) {
            record.hashes.push_back(*hash);
        }
    }
    for (const Json& need : json["added"].items()) {
        record.added.push_back(
            {need["from"].text(), need["requirement"].text(), need["reason"].text(), need["limit_only"].boolean()});
    }
    for (const Json& passed : json["passed_over"].items()) {
        record.passed_over.push_back({passed["versions"].texts(), passed["reason"].text()});
    }
    for (const Json& passed : json["passed_backends"].items()) {
        record.passed_backends.push_back({passed["name"].text(), passed["reason"].text()});
    }
    return record;
}

Json ChoiceRecord::to_json() const {
    const auto need_to_json = [](const AddedNeed& need) {
        return Json::Object{{"from", need.from},
                            {"requirement", need.requirement},
                            {"reason", need.reason},
                            {"limit_only", need.limit_only}};
    };
    const auto passed_to_json = [](const PassedOver& passed) {
        return Json::Object{{"versions", Json::array_of(passed.versions)}, {"reason", passed.reason}};
    };
    const auto backend_to_json = [](const PassedBackend& passed) {
        return Json::Object{{"name", passed.name}, {"reason", passed.reason}};
    };
    return Json::Object{{"url", url},
                        {"index", index},
                        {"index_is_flat", index_is_flat},
                        {"hashes", Json::array_of(texts_of(hashes))},
                        {"given_up", Json::array_of(given_up)},
                        {"without_kernels", without_kernels},
                        {"index_reason", index_reason},
                        {"extras", Json::array_of(extras)},
                        {"added", Json::array_of(added, need_to_json)},
                        {"passed_over", Json::array_of(passed_over, passed_to_json)},
                        {"passed_backends", Json::array_of(passed_backends, backend_to_json)}};
}

ChoiceRecord choice_of(const env::Distribution& distribution, const env::State& state) {
    const env::Provenance* known = state.provenance_of(distribution.name(), distribution.version());
    return known != nullptr ? ChoiceRecord::from_json(known->choice) : ChoiceRecord{};
}

} // namespace rwheel::ops
