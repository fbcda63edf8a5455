#pragma once

#include "base/error.h"

#include <string_view>

/// Captive portals, proxies and single sign-on answer for any URL with a page of their own, and the status 200.
namespace rwheel::index {

enum class PageKind {
    /// What only an index would serve: a project's page, or a vendor's folder.
    Index,
    /// Any web page that the user gave to `--find-links`.
    Links,
};

/// For HTML that links to no distribution: whether it stands in the place of the page that was asked for, and is not
/// that page with nothing on it. `name` is the last part of its URL.
bool is_sign_in_page(std::string_view html, std::string_view name, PageKind kind);

/// `expected` reads "a list of files".
base::Error sign_in_error(std::string_view url, std::string_view expected);

} // namespace rwheel::index
