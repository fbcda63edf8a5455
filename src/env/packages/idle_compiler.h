#pragma once

#include "base/os/thread_pool.h"
#include "env/python/interpreter.h"

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace rwheel::env {

/// Compiles bytecode on processors that would otherwise be idle, for as long as it exists. Nothing waits for it, and
/// nothing fails with it: an import compiles whatever is still missing.
class IdleCompiler {
public:
    explicit IdleCompiler(const Interpreter& interpreter);
    IdleCompiler(const IdleCompiler&) = delete;
    IdleCompiler& operator=(const IdleCompiler&) = delete;
    ~IdleCompiler();

    /// Calls `work` on another thread, after all that was added before. It may add more.
    void plan(std::function<void()> work);
    /// `sources` are paths from `folder`, and their bytecode gets the like paths from `target`.
    void add(const base::Path& folder, const std::vector<std::string>& sources, const base::Path& target);

private:
    const Interpreter& interpreter_;
    std::mutex mutex_;
    std::atomic<bool> is_ending_ = false;
    base::ThreadPool pool_;
};

} // namespace rwheel::env
