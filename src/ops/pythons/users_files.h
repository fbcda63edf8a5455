#pragma once

#include "base/reporter.h"
#include "env/environment.h"

#include <string>
#include <vector>

namespace rwheel::ops {

/// What the user has added to a venv or changed in it, when it gets another Python.
class UsersFiles {
public:
    explicit UsersFiles(const env::Environment& former);

    /// Copies those that belong to no one Python, such as scripts and edited data files, from the old venv's `tree`.
    void carry(const base::Path& tree, const env::Environment& environment);
    /// Says where the rest are.
    void tell(const base::Path& kept, base::Reporter& reporter) const;

private:
    std::vector<std::string> outside_sites_;
    std::vector<std::string> left_;
};

} // namespace rwheel::ops
