#pragma once

#include "index/location.h"
#include "index/pages/listing.h"
#include "spec/name.h"
#include "spec/version.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace rwheel::resolver {

/// Ties an installed package to where it came from, since anybody may publish its name elsewhere. Another place
/// supplies it only if that lists the installed release too, as a mirror does.
struct IndexPin {
    /// Nothing if it is not known. It is asked even if the command does not name it, which is what `adds_home` tells.
    std::optional<index::Location> home;
    bool adds_home = false;
    /// It may be a mirror of torch's index, whose few copies of other packages must not hide their newer releases.
    bool home_is_last = false;
    /// For what such a package newly needs, which `home` is only asked about first.
    bool admits_all = false;
    /// These need no proof, and are asked first.
    std::vector<index::Location> trusted;
    /// Of the installed file.
    std::string url;
    std::string sha256;
    /// All that is known of what another tool has installed.
    std::optional<spec::Version> version;
    /// If it is set, this tells in place of those three whether a page has it.
    std::function<bool(const index::Listing&)> has_its_code;
    /// Why `home` cannot be asked.
    std::optional<base::Error> error;

    [[nodiscard]] bool admits(const spec::PackageName& name, const index::Location& location,
                              const index::Listing& page) const;
    /// Why the package at `location` is not taken, and how to take it.
    [[nodiscard]] std::string refusal(const spec::PackageName& name, const index::Location& location) const;
};

} // namespace rwheel::resolver
