#include "ops/pythons/choice.h"

#include "backend/solve/solve.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "env/python/discovery.h"
#include "ops/pythons/downloads.h"
#include "spec/filename.h"

#include <algorithm>

namespace rwheel::ops {
namespace {

/// Takes each source release to need nothing.
class UnreadSources final : public resolver::SourceReader {
public:
    spec::CoreMetadata metadata(resolver::Artifact& source) override {
        if (!source.file || !source.name) {
            throw base::bad_input(fmt::format("only a build can tell what {} is", source.url()));
        }
        return {*source.name, spec::SdistFilename::parse(source.file->filename, *source.name).value().version};
    }
};

/// Good for solving. It borrows the program of a Python that is here, if there is one, to read sources with.
env::Interpreter likeness_of(const Context& context, const spec::Version& version) {
    if (auto here = env::search_interpreters("", context.cache(), [](const env::Interpreter&) { return true; })) {
        here->target = here->target.with(version, std::nullopt);
        return std::move(*here);
    }
    const auto platform = spec::Platform::parse(base::host_is_windows() ? "windows" : "linux").value();
    const spec::Target any({.implementation_name = "cpython",
                            .platform_python_implementation = "CPython",
                            .python_full_version = version.to_string()},
                           platform);
    return {.executable = "python",
            .base_executable = "python",
            .target = any.with(version, platform),
            .venv_scheme = {"lib", "lib", "bin", ".", "include"}};
}

class PythonChoice {
public:
    PythonChoice(const Context& context, const PythonNeeds& needs) : context_(context), needs_(needs) {}

    env::Interpreter choose(bool dry_run) {
        search(needs_.version);
        if (needs_.version_may_yield && !candidates_.empty() &&
            std::ranges::all_of(candidates_, [](const Candidate& it) { return it.failure.has_value(); })) {
            search("");
        }
        const Candidate& chosen = best();
        tell(chosen, dry_run);
        if (!chosen.download || dry_run) {
            return chosen.interpreter;
        }
        try {
            return install_python(context_, *chosen.download);
        } catch (const base::Error& error) {
            const Candidate& first = candidates_.front();
            if (error.kind() == base::ErrorKind::Interrupted || first.download || first.failure) {
                throw;
            }
            context_.reporter().warning(
                fmt::format("{}; going on with Python {}", error.message(), first.interpreter.target.python()));
            return first.interpreter;
        }
    }

private:
    struct Candidate {
        env::Interpreter interpreter;
        std::optional<PythonDownload> download;
        Shortfall shortfall;
        std::optional<base::Error> failure;
    };

    void search(const std::string& version) {
        const auto is_taken = [&](const env::Interpreter& it) { return consider(it, std::nullopt); };
        if (env::search_interpreters(version, context_.cache(), is_taken) ||
            context_.options().pythons.when != PythonDownloadOptions::When::Needed) {
            return;
        }
        for (const PythonDownload& download : python_downloads(context_, version)) {
            if (consider(likeness_of(context_, download.version), download)) {
                return;
            }
        }
    }

    /// Whether the search is over.
    bool consider(const env::Interpreter& interpreter, const std::optional<PythonDownload>& download) {
        const spec::Version& version = interpreter.target.python();
        const auto is_of_series = [&](const Candidate& it) {
            return it.interpreter.target.python().release_at(1) == version.release_at(1);
        };
        if (!needs_.allowed.contains(version) || std::ranges::any_of(candidates_, is_of_series)) {
            return false;
        }
        Candidate& candidate = candidates_.emplace_back(Candidate{interpreter, download});
        try {
            candidate.shortfall =
                needs_.shortfall ? needs_.shortfall(context_.reporting_to(silence_), interpreter) : Shortfall();
            return candidate.shortfall.size == Shortfall().size;
        } catch (const base::Error& error) {
            if (error.kind() == base::ErrorKind::Interrupted) {
                throw;
            }
            if (error.kind() != base::ErrorKind::NotFound) {
                // Nothing can be learned, and the install will say why.
                candidate.shortfall.size = {SIZE_MAX - 1, 0};
                return true;
            }
            candidate.shortfall = {{SIZE_MAX, 0}, "the request has no solution"};
            candidate.failure = error;
            return false;
        }
    }

    [[nodiscard]] const Candidate& best() const {
        if (candidates_.empty()) {
            const bool is_off = context_.options().pythons.when != PythonDownloadOptions::When::Needed;
            // Launchers take the word `python-downloads` as their cue to install one.
            throw base::bad_input(
                fmt::format("found no Python{}{}{}{}", needs_.version.empty() ? "" : " ",
                            needs_.version.empty() ? "" : "`" + needs_.version + "`",
                            needs_.allowed.empty() ? "" : " that fits ", needs_.allowed),
                is_off ? "python-downloads are switched off; install one, or give its path with --python"
                       : "`rwheel python list` shows the python-downloads; or give a Python's path with --python");
        }
        const Candidate& least =
            *std::ranges::min_element(candidates_, {}, [](const Candidate& it) { return it.shortfall.size; });
        if (least.failure && least.download) {
            // The newest and the oldest often lack wheels for reasons of their own.
            throw base::Error(*candidates_[candidates_.size() / 2].failure);
        }
        return least;
    }

    void tell(const Candidate& chosen, bool dry_run) const {
        if (&chosen == &candidates_.front() && !chosen.download) {
            return;
        }
        const Candidate& passed =
            candidates_.front().download && &chosen != &candidates_.front() ? *std::prev(&chosen) : candidates_.front();
        context_.reporter().note(fmt::format(
            "{} Python {}: {}",
            !chosen.download ? "using"
            : dry_run        ? "would download"
                             : "downloading",
            chosen.interpreter.target.python(),
            &passed == &chosen
                ? "there is no fitting Python here, and it is the newest that serves"
                : fmt::format("on {}, {}", passed.interpreter.target.markers().python_version, passed.shortfall.text)));
    }

    const Context& context_;
    const PythonNeeds& needs_;
    base::Reporter silence_;
    std::vector<Candidate> candidates_;
};

} // namespace

Shortfall shortfall_of(const Context& context, Request request, const spec::Target& target) {
    request.only_plans_locks = true;
    std::vector<std::string> built;
    std::erase_if(request.wanted.requirements, [&](const spec::UserRequirement& line) {
        const bool is_source = line.source && !line.source->is_wheel();
        if (is_source && line.locked_index) {
            built.push_back(line.name->to_string());
        }
        return is_source;
    });
    Shortfall shortfall;
    if (request.follows_dependencies() ||
        !std::ranges::all_of(request.wanted.requirements, &spec::UserRequirement::is_locked)) {
        UnreadSources sources;
        const env::Installed nothing;
        const env::State blank;
        const spec::Target wanted = request.target_from(target);
        const Solution solution = backend::solve(request, {wanted, nothing, blank}, services_of(context, sources));
        for (const resolver::ResolvedPackage& package : solution.resolution.packages) {
            if (package.artifact && !package.artifact->is_wheel() && !solution.repacked.contains(package.name())) {
                built.push_back(package.name().to_string());
            }
        }
        if (!solution.passed_backends.empty()) {
            shortfall = {{solution.passed_backends.size(), 0},
                         fmt::format("{} has no fitting torch", solution.passed_backends.front().name)};
        }
    }
    shortfall.size.second = built.size();
    if (shortfall.text.empty() && !built.empty()) {
        shortfall.text = fmt::format("there is no wheel of {}", base::join(built, ", "));
    }
    return shortfall;
}

env::Interpreter choose_python(const Context& context, const PythonNeeds& needs, bool dry_run) {
    return PythonChoice(context, needs).choose(dry_run);
}

} // namespace rwheel::ops
