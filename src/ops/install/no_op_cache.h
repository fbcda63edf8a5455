#pragma once

#include "env/environment.h"
#include "ops/changes.h"
#include "ops/context.h"
#include "ops/request.h"

#include <mutex>
#include <optional>

namespace rwheel::ops {

/// Passes messages on, and keeps those that the user should see again.
class Transcript : public base::Reporter {
public:
    explicit Transcript(base::Reporter& next) : next_(next) {}

    void step(std::string_view text) override { next_.step(text); }
    void activity(std::string_view text) override { next_.activity(text); }
    void detail(std::string_view text) override { next_.detail(text); }
    void note(std::string_view text) override;
    void warning(std::string_view text) override;

    [[nodiscard]] const base::Json::Array& messages() const noexcept { return messages_; }

private:
    base::Reporter& next_;
    std::mutex mutex_;
    base::Json::Array messages_;
};

/// Remembers that a request needed no change, since launchers make the same ones at every start.
///
/// That holds for as long as the program, the interpreter, the installed records, the environment's state and the
/// GPUs are as they were. An answer that an index, a driver or a local source had a part in is never kept.
/// `settled-v1/HASH-OF-REQUEST` is JSON, written by rename: `situation` (a hash), `gpus`, `packages`, `messages`.
class NoOpCache {
public:
    NoOpCache(const Context& context, const env::Environment& environment, const Request& request,
              const ChangeOptions& options);

    /// If the request is known to need no change, says again what was said then.
    [[nodiscard]] bool replay() const;
    /// For a request that has just needed no change.
    void keep(std::size_t packages, const Transcript& transcript) const;

private:
    [[nodiscard]] std::string situation_now() const;

    const Context& context_;
    const env::Environment& environment_;
    /// Nothing where the request cannot be remembered.
    std::optional<base::Path> entry_;
    std::string situation_;
};

} // namespace rwheel::ops
