#pragma once

#include "base/fs/path.h"
#include "gpu/catalogue.h"

namespace rwheel::ops {

/// Takes out of a text the user's name and folders, the computer's name, and every URL that is not known to be public.
class Anonymiser {
public:
    /// `environment` may be empty.
    Anonymiser(const gpu::Catalogue& catalogue, const base::Path& environment);

    std::string operator()(std::string_view text) const;

private:
    [[nodiscard]] std::string without_private_urls(std::string_view text) const;

    const gpu::Catalogue& catalogue_;
    /// In lower case, each with what takes its place.
    std::vector<std::pair<std::string, std::string>> words_;
};

} // namespace rwheel::ops
