#pragma once

#include "base/error.h"
#include "env/verdict.h"

namespace rwheel::ops {

/// Verification failed, and the environment is as it was.
class RolledBack : public base::Error {
public:
    /// At least one of the verdict's findings asks for the rollback.
    explicit RolledBack(env::Verdict verdict);

    /// The failure that the others follow from.
    [[nodiscard]] const env::Finding& cause() const;
    /// What failed and what it would have broken.
    [[nodiscard]] std::string story() const;

private:
    env::Verdict verdict_;
};

} // namespace rwheel::ops
