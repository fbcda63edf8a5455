#pragma once

#include "base/fs/path.h"
#include "catalogue/catalogue.h"

#include <set>

namespace rwheel::ops {

/// Takes out of a text the user's name and folders, the computer's name, and every URL that is not known to be public.
class Anonymiser {
public:
    /// `environment` may be empty.
    Anonymiser(const catalogue::Catalogue& catalogue, const base::Path& environment);

    std::string operator()(std::string_view text) const;
    /// For text that a package's code may have written, of which nothing is known. It also takes out the values of
    /// variables, tokens, addresses, hosts, and all paths but the environment's and the kernel's. A dotted name stays
    /// if it is one of `names`, or starts with one.
    [[nodiscard]] std::string strictly(std::string_view text, const std::set<std::string>& names) const;

private:
    [[nodiscard]] std::string without_private_urls(std::string_view text) const;

    const catalogue::Catalogue& catalogue_;
    std::string environment_;
    /// In lower case, each with what takes its place.
    std::vector<std::pair<std::string, std::string>> words_;
};

} // namespace rwheel::ops
