#include "spec/requirements_file.h"

#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "spec/beside.h"
#include "spec/limits.h"
#include "spec/requirement_lines.h"
#include "spec/user_syntax.h"

#include <algorithm>
#include <array>
#include <set>

namespace rwheel::spec {
namespace {

enum class Option {
    Requirements,
    Constraints,
    Editable,
    Hash,
    ConfigSettings,
    IndexUrl,
    ExtraIndexUrl,
    FindLinks,
    TrustedHost,
    NoBinary,
    OnlyBinary,
    AllReleases,
    OnlyFinal,
    UseFeature,
    // Those from here on take no value.
    NoIndex,
    Pre,
    PreferBinary,
    RequireHashes,
};

struct OptionName {
    Option option;
    std::string_view long_name;
    std::string_view alias;
};

constexpr std::array<OptionName, 18> option_names{{
    {Option::Requirements, "--requirement", "-r"},
    {Option::Constraints, "--constraint", "-c"},
    {Option::Editable, "--editable", "-e"},
    {Option::Hash, "--hash"},
    {Option::ConfigSettings, "--config-settings", "-C"},
    {Option::IndexUrl, "--index-url", "-i"},
    {Option::ExtraIndexUrl, "--extra-index-url"},
    {Option::FindLinks, "--find-links", "-f"},
    {Option::TrustedHost, "--trusted-host"},
    {Option::NoBinary, "--no-binary"},
    {Option::OnlyBinary, "--only-binary"},
    {Option::AllReleases, "--all-releases"},
    {Option::OnlyFinal, "--only-final"},
    {Option::UseFeature, "--use-feature"},
    {Option::NoIndex, "--no-index"},
    {Option::Pre, "--pre"},
    {Option::PreferBinary, "--prefer-binary"},
    {Option::RequireHashes, "--require-hashes"},
}};

/// Like pip, takes any start of a long name that only one option has.
std::optional<Option> find_option(std::string_view name) {
    std::vector<Option> abbreviated;
    for (const OptionName& known : option_names) {
        if (name == known.long_name || name == known.alias) {
            return known.option;
        }
        if (known.long_name.starts_with(name)) {
            abbreviated.push_back(known.option);
        }
    }
    return abbreviated.size() == 1 ? std::optional(abbreviated.front()) : std::nullopt;
}

template <typename T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
    to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

class FileReader {
public:
    explicit FileReader(const RequirementsReader& reader) : reader_(reader) {}

    RequirementsFile read(const std::string& location) && {
        include(beside("", location), false);
        return std::move(result_);
    }

private:
    struct Place {
        const std::string& location;
        const LogicalLine& line;
        bool constraint;

        [[nodiscard]] Origin origin() const { return {base::without_credentials(location), line.number()}; }
        [[nodiscard]] std::size_t offset_of(std::string_view part) const {
            return static_cast<std::size_t>(part.data() - line.text().data());
        }
        [[noreturn]] void fail(std::string_view part, std::string problem, std::string hint = {}) const {
            throw SyntaxError{std::move(problem), offset_of(part), std::move(hint)};
        }
    };

    void include(const std::string& location, bool constraint) {
        if (!seen_.emplace(location, constraint).second) {
            return;
        }
        const std::string shown = base::without_credentials(location);
        const auto text = base::decode_text(reader_.read(location));
        if (!text) {
            throw text.error().within(shown);
        }
        open_.push_back(location);
        for (const LogicalLine& line : LogicalLine::split(*text, reader_)) {
            try {
                read_statement({location, line, constraint});
            } catch (const SyntaxError& error) {
                throw line.explain(error, shown);
            }
        }
        open_.pop_back();
    }

    void include_from(const Place& place, const OptionText& text, bool constraint) {
        const std::string location = beside(place.location, unquoted(text.value));
        if (std::ranges::count(open_, location) > 0 && constraint == place.constraint) {
            place.fail(text.value, "this file includes itself", "remove one of the `-r` lines of the circle");
        }
        if (open_.size() >= max_include_depth) {
            place.fail(text.value, fmt::format("files include each other more than {} deep", max_include_depth));
        }
        if (!base::looks_like_url(location) && reader_.exists && !reader_.exists(base::to_path(location))) {
            place.fail(text.value, fmt::format("there is no file `{}`", location));
        }
        include(location, constraint);
    }

    static Option identify(const Place& place, const OptionText& text) {
        const auto option = find_option(text.name);
        if (!option) {
            place.fail(text.name, fmt::format("`{}` is not an option of requirements files", text.name),
                       "give it on the command line, or remove it");
        }
        if (text.value.empty() != (*option >= Option::NoIndex)) {
            place.fail(text.name, fmt::format("`{}` {} value", text.name, text.value.empty() ? "needs a" : "takes no"),
                       "put each option and each requirement on a line of its own");
        }
        return *option;
    }

    void read_statement(const Place& place) {
        const Statement statement = Statement::split(place.line.text());
        std::optional<UserRequirement> requirement;
        if (!statement.requirement.empty()) {
            requirement = read_requirement(place, statement.requirement, false);
        }
        for (const OptionText& text : statement.options) {
            const Option option = identify(place, text);
            if (option == Option::Editable && !requirement) {
                requirement = read_requirement(place, text.value, true);
            } else if (option == Option::Requirements || option == Option::Constraints) {
                include_from(place, text, place.constraint || option == Option::Constraints);
            } else {
                try {
                    if (!(requirement ? apply(option, text, *requirement) : apply(option, text, place))) {
                        result_.warnings.push_back(fmt::format("{}: `{}` has no effect {}", place.origin(), text.name,
                                                               requirement
                                                                   ? "after a requirement; put it on a line of its own"
                                                                   : "without a requirement"));
                    }
                } catch (const base::Error& error) {
                    place.fail(text.value, error.message(), error.hint());
                }
            }
        }
        if (requirement) {
            (place.constraint ? result_.constraints : result_.requirements).push_back(std::move(*requirement));
        }
    }

    [[nodiscard]] bool is_missing(const UserRequirement& requirement) const {
        const auto path = requirement.source ? base::file_url_path(requirement.source->url) : std::nullopt;
        return path && reader_.exists && !reader_.exists(*path);
    }

    [[nodiscard]] UserRequirement read_requirement(const Place& place, std::string_view text, bool editable) const {
        try {
            UserRequirement requirement = parse_user_requirement(text, reader_.folder, editable);
            if (is_missing(requirement) && !base::looks_like_url(place.location)) {
                auto nearby = parse_user_requirement(text, base::to_path(place.location).parent_path(), editable);
                if (!is_missing(nearby)) {
                    requirement = std::move(nearby);
                }
            }
            requirement.origin = place.origin();
            return requirement;
        } catch (SyntaxError& error) {
            error.offset += place.offset_of(text);
            throw;
        }
    }

    static bool apply(Option option, const OptionText& text, UserRequirement& requirement) {
        if (option == Option::Hash) {
            requirement.hashes.push_back(*FileHash::parse(unquoted(text.value)));
        } else if (option == Option::ConfigSettings) {
            requirement.config_settings.push_back(unquoted(text.value));
        }
        return option == Option::Hash || option == Option::ConfigSettings;
    }

    bool apply(Option option, const OptionText& text, const Place& place) {
        const bool is_index = option == Option::IndexUrl || option == Option::ExtraIndexUrl;
        const std::string value = option == Option::FindLinks ? locate_links(place, unquoted(text.value))
                                  : is_index                  ? in_folder(unquoted(text.value))
                                                              : unquoted(text.value);
        if (is_index || option == Option::FindLinks) {
            result_.index_origins.emplace_back(value, place.origin());
        }
        switch (option) {
        case Option::IndexUrl:
            result_.index_url = value;
            break;
        case Option::ExtraIndexUrl:
            result_.extra_index_urls.push_back(value);
            break;
        case Option::FindLinks:
            result_.find_links.push_back(value);
            break;
        case Option::TrustedHost:
            result_.trusted_hosts.push_back(value);
            break;
        case Option::NoBinary:
            result_.formats.no_binary(value);
            break;
        case Option::OnlyBinary:
            result_.formats.only_binary(value);
            break;
        case Option::AllReleases:
            result_.prereleases.choose(Prereleases::Allowed, value);
            break;
        case Option::OnlyFinal:
            result_.prereleases.choose(Prereleases::Refused, value);
            break;
        case Option::NoIndex:
            result_.no_index = true;
            break;
        case Option::Pre:
            result_.prereleases.choose(Prereleases::Allowed, ":all:");
            break;
        case Option::PreferBinary:
            result_.prefer_binary = true;
            break;
        case Option::RequireHashes:
            result_.require_hashes = true;
            break;
        default:
            return option == Option::UseFeature;
        }
        return true;
    }

    [[nodiscard]] std::string in_folder(const std::string& location) const {
        const bool stays = reader_.folder.empty() || base::looks_like_url(location) || location.starts_with("~/");
        return stays ? location : base::to_text(reader_.folder / base::to_path(location));
    }

    [[nodiscard]] std::string locate_links(const Place& place, const std::string& value) const {
        if (base::looks_like_url(value)) {
            return value;
        }
        const base::Path nearby = base::to_path(beside(place.location, value));
        return base::to_text(
            base::absolute_path(reader_.exists && reader_.exists(nearby) ? nearby : base::to_path(in_folder(value))));
    }

    const RequirementsReader& reader_;
    RequirementsFile result_;
    std::vector<std::string> open_;
    std::set<std::pair<std::string, bool>> seen_;
};

} // namespace

base::Result<RequirementsFile> RequirementsFile::read(const std::string& location, const RequirementsReader& reader) {
    try {
        return FileReader(reader).read(location);
    } catch (const base::Error& error) {
        return error;
    }
}

void FileOptions::append(FileOptions later) {
    move_to_end(extra_index_urls, later.extra_index_urls);
    move_to_end(find_links, later.find_links);
    move_to_end(trusted_hosts, later.trusted_hosts);
    move_to_end(index_origins, later.index_origins);
    if (later.index_url) {
        index_url = std::move(later.index_url);
    }
    formats.merge(later.formats);
    prereleases.merge(later.prereleases);
    no_index |= later.no_index;
    prefer_binary |= later.prefer_binary;
    require_hashes |= later.require_hashes;
}

} // namespace rwheel::spec
