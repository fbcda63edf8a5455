#include "spec/user_requirement.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/characters.h"
#include "spec/filename.h"
#include "spec/grammar.h"
#include "spec/user_syntax.h"

#include <algorithm>

namespace rwheel::spec {
namespace {

/// The `@` of `name[extras] @ location`.
std::size_t name_end(std::string_view text) {
    const std::size_t at = text.find('@');
    return at != std::string_view::npos && text.find_first_of("/\\:;+<>=") > at && !text.starts_with('.')
               ? at
               : std::string_view::npos;
}

/// Where the extras of `location[extras]` start, or the end.
std::size_t extras_start(std::string_view location) {
    return location.ends_with(']') ? std::min(location.rfind('['), location.size()) : location.size();
}

/// pip's rule: a bare word is a name even if there is such a folder.
bool looks_like_location(std::string_view text) {
    const std::string_view head = base::trim(text.substr(0, text.find(';')));
    const std::string_view file = head.substr(0, extras_start(head));
    return base::looks_like_url(text) || text.starts_with('.') || is_distribution_name(file) ||
           head.find_first_of("/\\") < head.find_first_of("<>=");
}

/// A URL may have a `;` of its own, so its marker is set off by a blank.
std::size_t marker_start(std::string_view text) {
    const bool is_url = base::looks_like_url(text);
    std::size_t found = text.find(';');
    while (is_url && found != std::string_view::npos && !is_blank(text[found - 1]) &&
           !Marker::parse(text.substr(found + 1)) && !text.substr(found + 1).starts_with(' ')) {
        found = text.find(';', found + 1);
    }
    return found;
}

/// Reads the parts of one text, and reports faults by their place in all of it.
class Reader {
public:
    Reader(std::string_view whole, const base::Path& base) : whole_(whole), base_(base) {}

    UserRequirement read(bool editable) && {
        const std::string_view text = trim_unicode(whole_);
        refuse_ssh_shorthand(text);
        if (const std::size_t at = name_end(text); at != std::string_view::npos) {
            read_named(text.substr(0, at));
            const std::string_view location = base::trim(text.substr(at + 1));
            refuse_ssh_shorthand(location);
            if (Version::parse(location)) {
                fail(location, base::bad_input("`@` takes a URL or a path, not a version",
                                               fmt::format("write `{}=={}`", *result_.name, location)));
            }
            read_location(location);
        } else if (editable || looks_like_location(text)) {
            read_location(text);
        } else {
            read_named(text);
        }
        if (editable && result_.source->kind == DirectUrl::Kind::Archive) {
            fail(text, base::bad_input("only a folder or a git repository can be editable", "leave out `-e`"));
        }
        if (editable) {
            result_.source->editable = true;
        }
        return std::move(result_);
    }

private:
    [[nodiscard]] std::size_t offset_of(std::string_view part) const {
        return part.empty() ? whole_.size() : static_cast<std::size_t>(part.data() - whole_.data());
    }

    [[noreturn]] void fail(std::string_view part, const base::Error& error) const {
        throw SyntaxError{error.message(), offset_of(part), error.hint(), error.is_unsupported};
    }

    template <typename Parse>
    auto located(std::string_view part, Parse parse) const {
        try {
            return parse(part);
        } catch (SyntaxError& error) {
            error.offset += offset_of(part);
            throw;
        } catch (const base::Error& error) {
            fail(part, error);
        }
    }

    /// `git@host:path` would read as a package named git, in a folder.
    void refuse_ssh_shorthand(std::string_view text) const {
        const auto parts = base::split_once(text, ':');
        if (parts && text.starts_with("git@") && base::contains(parts->first, ".")) {
            fail(text, base::bad_input("git's short form of an address is not a URL",
                                       fmt::format("write `git+ssh://{}/{}`", parts->first, parts->second)));
        }
    }

    void read_named(std::string_view text) {
        Requirement requirement = located(text, parse_requirement);
        result_.name = std::move(requirement.name);
        result_.extras = std::move(requirement.extras);
        result_.specifier = std::move(requirement.specifier);
        result_.marker = std::move(requirement.marker);
    }

    void read_location(std::string_view text) {
        if (const std::size_t marker = marker_start(text); marker != std::string_view::npos) {
            result_.marker = located(text.substr(marker + 1), parse_marker);
            text = base::trim(text.substr(0, marker));
        }
        if (const std::size_t extras = extras_start(text); extras < text.size()) {
            result_.extras = located(text.substr(extras), [](std::string_view list) {
                                 return *Requirement::parse(fmt::format("extras{}", list));
                             }).extras;
            text = base::trim(text.substr(0, extras));
        }
        text = without_quotes(text);
        if (text.empty()) {
            fail(text, base::bad_input("expected a URL or a path"));
        }
        result_.source = located(text, [&](std::string_view url) { return *DirectUrl::parse(url, base_); });
        name_from_location(text);
    }

    void name_from_location(std::string_view text) {
        if (result_.source->is_wheel()) {
            const PackageName name =
                located(text, [&](std::string_view) { return WheelFilename::parse(result_.source->filename())->name; });
            if (result_.name && *result_.name != name) {
                fail(text, base::bad_input(fmt::format("this is a wheel of {}, not of {}", name, *result_.name)));
            }
            result_.name = name;
        } else if (const std::size_t egg = std::min(text.find("#egg="), text.find("&egg="));
                   egg != std::string_view::npos) {
            const auto named = Requirement::parse(base::split(text.substr(egg + 5), '&').front());
            if (named && !result_.name) {
                result_.name = named->name;
                result_.extras.insert(result_.extras.end(), named->extras.begin(), named->extras.end());
            }
        }
    }

    std::string_view whole_;
    const base::Path& base_;
    UserRequirement result_;
};

base::Result<UserRequirement> parse_argument(std::string_view text, const base::Path& base, bool editable) {
    try {
        return parse_user_requirement(text, base, editable);
    } catch (const SyntaxError& error) {
        return error.shown_in(text);
    }
}

} // namespace

UserRequirement parse_user_requirement(std::string_view text, const base::Path& base, bool editable) {
    return Reader(text, base).read(editable);
}

std::string Origin::to_string() const {
    if (file.empty()) {
        return "the command line";
    }
    return line == 0 ? file : fmt::format("{}:{}", file, line);
}

base::Result<UserRequirement> UserRequirement::parse(std::string_view text, const base::Path& base) {
    return parse_argument(text, base, false);
}

base::Result<UserRequirement> UserRequirement::parse_editable(std::string_view text, const base::Path& base) {
    return parse_argument(text, base, true);
}

base::Result<UserRequirement> UserRequirement::from(const Requirement& requirement, const base::Path& base) {
    UserRequirement result{requirement.name, requirement.extras, requirement.specifier, {}, requirement.marker};
    if (!requirement.url.empty()) {
        auto source = DirectUrl::parse(requirement.url, base);
        if (!source) {
            return source.error();
        }
        result.source = *std::move(source);
    }
    return result;
}

std::string UserRequirement::to_string() const {
    if (name && !(source && source->editable)) {
        return Requirement{*name, extras, specifier, source ? source->to_string() : "", marker}.to_string();
    }
    return fmt::format("{}{}{}{}", source->editable ? "-e " : "", *source,
                       extras.empty() ? "" : "[" + base::join(extras, ",") + "]",
                       marker.empty() ? "" : " ; " + marker.to_string());
}

} // namespace rwheel::spec
