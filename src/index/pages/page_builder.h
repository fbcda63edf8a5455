#pragma once

#include "index/http/mirrors.h"
#include "index/pages/page.h"

namespace rwheel::index {

/// What the HTML and JSON forms of a page have in common, once their syntax is read.
class PageBuilder {
public:
    PageBuilder(Address address, const Mirrors& mirrors);

    /// Later links are read against this one.
    void set_base(std::string_view link);
    /// Throws for a major version that is not known (PEP 629).
    static void check_api_version(std::string_view version);
    void set_status(std::string_view status, std::string_view reason);

    /// The new file, for the caller to fill in; null if the link leads to no wheel or source archive that this page
    /// may name. `filename` is taken from the link if empty.
    File* add_file(std::string_view link, std::string_view filename = {});
    [[nodiscard]] Page finish() &&;

private:
    Address base_;
    const Mirrors& mirrors_;
    bool is_local_;
    Page page_{.status = PageStatus::Found};
};

/// A project page (PEP 503) or any other page of links. Links keep any credentials that they have.
Page parse_html_page(std::string_view html, const Address& address, const Mirrors& mirrors);
/// PEP 691.
Page parse_json_page(std::string_view json, const Address& address, const Mirrors& mirrors);

} // namespace rwheel::index
