#include "ops/backend/search.h"

#include "base/text/url_text.h"
#include "ops/backend/names.h"
#include "ops/backend/policy.h"

namespace rwheel::ops::backend {

std::optional<Success> Search::run(const Job& job, const Choice& choice) {
    for (const Step& step : choice.steps) {
        // The user's indexes complete an installed vendor's set only when the vendor cannot be asked.
        const bool vendor_answered = !tried_.empty() && outages_.empty();
        if (step.stay && !step.index && vendor_answered && choice.decider != Decider::Hold) {
            continue;
        }
        for (const Backend& backend : backends(job, choice, step)) {
            if (auto success = try_backend(job, choice, backend)) {
                return success;
            }
        }
    }
    return std::nullopt;
}

std::vector<Backend> Search::backends(const Job& job, const Choice& choice, const Step& step) {
    const bool needs_listing = !step.stay && !job.wishes.about(torch_name()).by_url;
    if (step.index && (is_down(*step.index) || (needs_listing && note_outage(job, *step.index)))) {
        return {};
    }
    return backends_at(job, choice, step);
}

std::optional<Success> Search::try_backend(const Job& job, const Choice& choice, const Backend& backend) {
    try {
        return attempt(job, choice, backend, sources_);
    } catch (const resolver::NoSolution& failure) {
        const auto concerns_backend = [&](const spec::PackageName& name) { return is_steered(job.catalogue, name); };
        if (std::ranges::none_of(failure.packages(), concerns_backend)) {
            throw;
        }
        job.context.reporter().detail("no solution on " + backend.name() + " " + backend.label.value_or("") + ": " +
                                      failure.message());
        failures_.push_back(
            {backend.name(), failure, {backend.index.has_value(), !backend.keeps_torch, backend.torch.has_value()}});
        if (backend.index) {
            add_once(tried_, backend.index->name);
        }
    } catch (const base::Error& error) {
        if (error.kind() != base::ErrorKind::Network || !backend.index || !note_outage(job, *backend.index)) {
            throw;
        }
    }
    return std::nullopt;
}

const Search::Failure& Search::failure() const {
    return *std::ranges::max_element(failures_, {}, &Failure::merit);
}

std::vector<PassedBackend> Search::passed_over_for(const Backend& chosen) const {
    std::vector<PassedBackend> passed;
    for (const std::string& name : tried_) {
        const auto merit_here = [&](const Failure& it) { return std::pair(it.backend == name, it.merit); };
        if (name != chosen.name()) {
            passed.push_back({name, std::ranges::max_element(failures_, {}, merit_here)->proof.message()});
        }
    }
    return passed;
}

bool Search::is_down(const gpu::VendorIndex& index) const {
    return std::ranges::any_of(
        outages_, [&](const Outage& it) { return base::url_server(it.index.url) == base::url_server(index.url); });
}

bool Search::note_outage(const Job& job, const gpu::VendorIndex& index) {
    const auto error = outage(job, index);
    if (error && !is_down(index)) {
        outages_.push_back({index, *error});
    }
    return error.has_value();
}

} // namespace rwheel::ops::backend
