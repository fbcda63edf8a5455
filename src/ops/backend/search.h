#pragma once

#include "ops/backend/attempt.h"

#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace rwheel::ops::backend {

/// Tries backends in turn, and remembers what stood in the way.
class Search {
public:
    explicit Search(resolver::SourceReader& sources) : sources_(sources) {}

    /// The solution on the first backend that has one. A failure that no backend could mend is thrown.
    std::optional<Success> run(const Job& job, const Choice& choice);
    std::optional<Success> try_backend(const Job& job, const Choice& choice, const Backend& backend);
    /// None if the step's index cannot be reached.
    std::vector<Backend> backends(const Job& job, const Choice& choice, const Step& step);

    struct Outage {
        gpu::VendorIndex index;
        base::Error error;
    };
    /// One for each host.
    [[nodiscard]] const std::vector<Outage>& outages() const { return outages_; }
    struct Failure {
        std::string backend;
        resolver::NoSolution proof;
        /// How much the proof tells. A backend that has the torch asked for fails for the real reason.
        std::tuple<bool, bool, bool> merit;
    };
    /// The most telling failure, of the best backend among equals. There must have been one.
    [[nodiscard]] const Failure& failure() const;
    /// The vendors' indexes other than `chosen`'s that had no solution, each with its most telling failure.
    [[nodiscard]] std::vector<PassedBackend> passed_over_for(const Backend& chosen) const;
    /// The vendors' indexes that answered but had no solution.
    [[nodiscard]] const std::vector<std::string>& tried() const { return tried_; }

private:
    [[nodiscard]] bool is_down(const gpu::VendorIndex& index) const;
    bool note_outage(const Job& job, const gpu::VendorIndex& index);

    resolver::SourceReader& sources_;
    std::vector<Outage> outages_;
    /// In the order tried.
    std::vector<Failure> failures_;
    std::vector<std::string> tried_;
};

} // namespace rwheel::ops::backend
