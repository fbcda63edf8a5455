#include "env/packages/idle_compiler.h"

#include "base/error.h"
#include "base/os/process.h"
#include "base/os/system.h"

#include <algorithm>

namespace rwheel::env {

extern const std::string_view compile_script;

IdleCompiler::IdleCompiler(const Interpreter& interpreter)
    : interpreter_(interpreter), pool_(std::min(base::processor_count(), 16U)) {}

IdleCompiler::~IdleCompiler() {
    const std::scoped_lock guard(mutex_);
    is_ending_ = true;
}

void IdleCompiler::plan(std::function<void()> work) {
    const std::scoped_lock guard(mutex_);
    if (is_ending_) {
        return;
    }
    pool_.post([work = std::move(work)] {
        try {
            work();
        } catch (const base::Error&) { // NOLINT(bugprone-empty-catch): the main thread sees a Ctrl-C for itself.
        }
    });
}

void IdleCompiler::add(const base::Path& folder, const std::vector<std::string>& sources, const base::Path& target) {
    // Starting Python costs as much as compiling a few files.
    constexpr std::size_t fewest_files = 12;
    constexpr std::size_t files_in_a_run = 120;
    for (std::size_t first = 0; first + fewest_files <= sources.size(); first += files_in_a_run) {
        base::Command command{.program = interpreter_.executable,
                              .arguments = {"-I", "-S", "-X", "utf8", "-W", "ignore", "-c", std::string(compile_script),
                                            base::to_text(folder), base::to_text(target)},
                              .is_idle_work = true,
                              .may_go_on = [this](const base::ProcessorClock&) { return !is_ending_; }};
        for (std::size_t i = first; i < std::min(first + files_in_a_run, sources.size()); ++i) {
            command.input += sources[i] + '\n';
        }
        plan([command = std::move(command)] { base::run(command); });
    }
}

} // namespace rwheel::env
