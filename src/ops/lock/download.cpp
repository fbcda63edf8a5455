#include "ops/lock/download.h"

#include "base/fs/files.h"
#include "ops/build/source_builder.h"
#include "ops/lock/lock.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

class Collector {
public:
    Collector(const Context& context, const env::Interpreter& interpreter, base::Path folder, SourceHandling handling)
        : context_(context), interpreter_(interpreter), folder_(std::move(folder)), handling_(handling) {}

    void collect(const Request& request, const spec::Target& target) {
        SourceBuilder sources(context_, interpreter_, request);
        const Solution solution = solve_afresh(context_, target, request, sources);
        sources.use_solution(solution);
        std::vector<const resolver::ResolvedPackage*> fetched;
        std::vector<index::Wanted> wanted;
        for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
            const resolver::Artifact& artifact = *package.artifact;
            if (const auto repacked = solution.repacked.find(package.name());
                repacked != solution.repacked.end() && handling_ == SourceHandling::Build) {
                save(package, repacked->second);
            } else if (artifact.is_wheel() || (handling_ == SourceHandling::Save && is_findable_archive(package))) {
                fetched.push_back(&package);
                wanted.push_back({*artifact.file, artifact.allowed_hashes});
            } else {
                save(package, sources.wheel_file(artifact));
            }
        }
        const auto files = context_.client().download(wanted);
        for (std::size_t i = 0; i < files.size(); ++i) {
            const resolver::ResolvedPackage& package = *fetched[i];
            if (save(package, files[i].path) && !package.artifact->is_wheel() &&
                !solution.repacked.contains(package.name()) && request.options.build.isolated) {
                collect(sources.build_needs(*package.artifact), target);
            }
        }
    }

    std::vector<SavedFile> saved() && { return std::move(saved_); }

private:
    /// `--find-links` knows an archive by its name, which a repository's `main.zip` does not give.
    static bool is_findable_archive(const resolver::ResolvedPackage& package) {
        const resolver::Artifact& artifact = *package.artifact;
        return artifact.file && spec::SdistFilename::parse(artifact.file->filename, package.name()) &&
               (!artifact.direct || artifact.direct->subdirectory.empty());
    }

    /// False if it has been saved already.
    bool save(const resolver::ResolvedPackage& package, const base::Path& file) {
        const base::Path path = folder_ / file.filename();
        if (std::ranges::count(saved_, path, &SavedFile::path) > 0) {
            return false;
        }
        if (base::real_path(file) != base::real_path(path)) {
            base::require_space(folder_, base::file_info(file)->size, "saving " + base::to_text(file.filename()));
            // A file that was cut short would pass for a damaged wheel.
            base::copy_file_atomically(file, path);
        }
        saved_.push_back(
            {package.name(), package.version(), path, !package.artifact->is_wheel() && path.extension() == ".whl"});
        return true;
    }

    const Context& context_;
    const env::Interpreter& interpreter_;
    base::Path folder_;
    SourceHandling handling_;
    std::vector<SavedFile> saved_;
};

} // namespace

std::vector<SavedFile> download(const Context& context, const env::Interpreter& interpreter, Request request,
                                const base::Path& folder, SourceHandling handling) {
    Collector collector(context, interpreter, base::absolute_path(folder), handling);
    // An editable wheel is only a pointer to its source.
    for (auto* lines : {&request.goal.requirements, &request.goal.constraints}) {
        for (spec::UserRequirement& line : *lines) {
            if (line.source) {
                line.source->editable = false;
            }
        }
    }
    collector.collect(request, request.options.target_from(interpreter.target));
    return std::move(collector).saved();
}

} // namespace rwheel::ops
