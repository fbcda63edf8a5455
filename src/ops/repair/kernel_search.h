#pragma once

#include "ops/change/installation.h"
#include "ops/change/prepare.h"

namespace rwheel::ops {

/// A solution, with what is known of the GPU code in the wheels that it installs.
struct ReadSolution {
    Solution solution;
    env::CodeByName code;
};

/// The packages of a solution that have no kernels for the card, and the search for other files of them. A file is read
/// in the store, so none needs a trial, and none is fetched twice.
class KernelSearch {
public:
    KernelSearch(Installation& installation, ReadSolution start);

    struct Cure {
        Request request;
        ReadSolution result;
        /// False for a build, and for a wheel that a plan must not fetch.
        bool is_read = true;
        /// What rules it out, whatever its kernels. It follows the name and version.
        std::string flaw;
    };

    /// Those that may be moved: what is being installed, but for a wheel that is named, or is to be mended. torch comes
    /// first, as all else may follow it.
    [[nodiscard]] const std::vector<spec::PackageName>& misfits() const { return misfits_; }
    /// Of one of those. It follows the name and version.
    [[nodiscard]] const std::string& lack_of(const spec::PackageName& name) const { return lacks_.at(name); }
    /// Whether it has none for the card in the first solution, be it free to move or not.
    [[nodiscard]] bool lacked_kernels(const spec::PackageName& name) const { return without_kernels_.contains(name); }
    [[nodiscard]] gpu::KernelFit fit_of(const spec::PackageName& name, const ReadSolution& in) const;

    /// The best that has not been offered: other wheels, then the installed release, then a build. One search is for
    /// one name.
    [[nodiscard]] std::optional<Cure> next_cure(const spec::PackageName& name);

    [[nodiscard]] const ReadSolution& start() const { return start_; }
    /// Why the last search found nothing; empty if there was nothing to try.
    [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

private:
    [[nodiscard]] gpu::KernelFit fit_of(const env::Distribution& installed, const Solution& in) const;
    [[nodiscard]] bool is_misfit(const resolver::ResolvedPackage& package) const;
    [[nodiscard]] bool is_cure(const spec::PackageName& name, const Cure& cure) const;
    [[nodiscard]] std::string flaw_of(const resolver::ResolvedPackage& package, const Solution& in) const;
    void rule_out(const spec::PackageName& name, const ReadSolution& failed, const std::string& reason);
    std::optional<Solution> solve_for(const spec::PackageName& name, Request request, bool frees_torch = false);
    std::optional<Solution> solve_aside(const spec::PackageName& name, const Request& request,
                                        bool frees_torch = false);
    std::optional<Cure> read(const spec::PackageName& name, const Request& request);
    std::optional<Cure> read_for_torch(const spec::PackageName& name, const spec::Version& failed);
    std::optional<Cure> among_wheels(const spec::PackageName& name);
    /// Keeps the installed release, if that has the kernels and the request allows it.
    std::optional<Cure> by_staying(const spec::PackageName& name);
    std::optional<Cure> by_building(const spec::PackageName& name);
    std::optional<Cure> among_older(const spec::PackageName& name, const Solution& failed);

    Installation& installation_;
    const Context& context_;
    const catalogue::Catalogue& catalogue_;
    ReadSolution start_;
    std::vector<std::string> cards_;
    std::vector<spec::PackageName> misfits_;
    std::map<spec::PackageName, std::string> lacks_;
    env::Names without_kernels_;
    /// The request, less the files that have failed.
    Request narrowed_;
    int wheels_offered_ = 0;
    bool has_offered_stay_ = false;
    bool has_offered_build_ = false;
    std::set<std::string> files_read_;
    int files_fetched_ = 0;
    int torches_of_release_ = 0;
    std::string obstacle_;
};

/// Of those wheels that the cache has.
ReadSolution read_from_cache(const Context& context, Solution solution);

} // namespace rwheel::ops
