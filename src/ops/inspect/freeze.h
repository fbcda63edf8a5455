#pragma once

#include "base/reporter.h"
#include "ops/inspect/listing.h"

namespace rwheel::ops {

/// An editable as pip freezes it: by the remote and the commit of its git checkout, or else by its folder, below a
/// remark that says why.
std::string editable_requirement(const ListedPackage& package);

/// For `freeze -r`: the lines of the files, with each requirement replaced by what is installed. It takes those
/// packages out of `listing`.
std::vector<std::string> in_order_of(const std::vector<base::Path>& files, std::vector<ListedPackage>& listing,
                                     base::Reporter& reporter);

} // namespace rwheel::ops
