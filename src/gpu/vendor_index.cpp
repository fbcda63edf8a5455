#include "gpu/vendor_index.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

/// A URL of the catalogue, cut at its placeholder.
struct Pattern {
    std::string_view before;
    std::string_view placeholder;
    std::string_view after;

    explicit Pattern(std::string_view url) : before(url.substr(0, url.find('{'))) {
        url.remove_prefix(before.size());
        placeholder = url.substr(0, url.find('}') + 1);
        after = url.substr(placeholder.size());
    }

    /// What stands for the placeholder in `url`, which ends in `/`, if it lies at or below the pattern's folder.
    [[nodiscard]] std::optional<std::string_view> match(std::string_view url) const {
        if (!url.starts_with(before)) {
            return std::nullopt;
        }
        url.remove_prefix(before.size());
        const std::string_view value = placeholder.empty() ? "" : url.substr(0, url.find('/'));
        const bool fits = value.empty() == placeholder.empty() &&
                          url.substr(value.size()).starts_with(after.substr(0, after.rfind('/') + 1));
        return fits ? std::optional(value) : std::nullopt;
    }
};

/// A folder is named for its toolkit in full ("rocm7.2"), or by the version alone ("7.2.1").
std::optional<Toolkit> toolkit_of_folder(const Index& entry, std::string_view folder) {
    const bool bare = static_cast<bool>(spec::Version::parse(folder));
    const auto toolkit = Toolkit::parse(fmt::format("{}{}", bare ? runtime_key(entry.runtime) : "", folder));
    const bool is_whole = toolkit && toolkit->label.ends_with(folder);
    const bool is_versioned = entry.runtime == Runtime::Cuda || entry.runtime == Runtime::Rocm;
    return is_whole && toolkit->runtime == entry.runtime && toolkit->version.has_value() == is_versioned ? toolkit
                                                                                                         : std::nullopt;
}

VendorIndex fill(const Index& entry, const Pattern& pattern, std::string_view value) {
    VendorIndex index{.entry = &entry,
                      .url = fmt::format("{}{}{}", pattern.before, value, pattern.after),
                      .name = value.empty() ? entry.name : fmt::format("{}/{}", entry.name, value),
                      .is_flat = entry.flat};
    if (pattern.placeholder == "{family}") {
        index.family = value;
    } else if (!value.empty()) {
        index.toolkit = toolkit_of_folder(entry, value);
        if (index.toolkit && index.toolkit->label == value) {
            index.name = fmt::format("{}{}", entry.channel == Channel::Nightly ? "nightly/" : "", value);
        }
    }
    return index;
}

/// Entries that share a URL divide its toolkits among them, and one that lists none takes the rest.
bool has_folder(const Index& entry, std::string_view folder) {
    return toolkit_of_folder(entry, folder) && (entry.toolkits.empty() || entry.flat ||
                                                base::has(entry.toolkits, folder) || is_later_folder(entry, folder));
}

} // namespace

bool is_later_folder(const Index& entry, std::string_view folder) {
    const auto toolkit = entry.takes_later_toolkits ? toolkit_of_folder(entry, folder) : std::nullopt;
    const auto first = toolkit ? toolkit_of_folder(entry, entry.toolkits.front()) : std::nullopt;
    // AMD's own labels have a third number.
    return first && first->version && std::ranges::count(folder, '.') < 2 && !base::has(entry.toolkits, folder) &&
           toolkit->version > first->version && toolkit->version->release_at(0) == first->version->release_at(0);
}

bool same_family(std::string_view left, std::string_view right) {
    return base::equals_ignoring_case(left.substr(0, left.find('-')), right.substr(0, right.find('-')));
}

VendorIndex instantiate(const Index& entry, std::string_view value) {
    return fill(entry, Pattern(entry.urls.front()), value);
}

std::optional<VendorIndex> recognise_index(const Catalogue& catalogue, std::string_view url) {
    const std::string plain = base::without_credentials(url.substr(0, url.find_first_of("?#"))) + "/";
    for (const Index& entry : catalogue.indexes) {
        for (const auto* urls : {&entry.urls, &entry.aliases}) {
            for (const std::string& known : *urls) {
                const Pattern pattern(known);
                const auto value = pattern.match(plain);
                if (value && (pattern.placeholder != "{toolkit}" || has_folder(entry, *value))) {
                    return urls == &entry.urls ? fill(entry, pattern, *value) : instantiate(entry, *value);
                }
            }
        }
    }
    return std::nullopt;
}

bool is_on_vendor_host(const Catalogue& catalogue, std::string_view url) {
    return std::ranges::any_of(catalogue.indexes, [&](const Index& entry) {
        return std::ranges::find(entry.urls, base::url_server(url), base::url_server) != entry.urls.end();
    });
}

std::optional<VendorIndex> index_for_label(const Catalogue& catalogue, std::string_view label, Channel channel) {
    for (const Index& entry : catalogue.indexes) {
        const Pattern pattern(entry.urls.front());
        if (entry.channel == channel && pattern.placeholder == "{toolkit}" && pattern.before.ends_with('/') &&
            Toolkit::parse(label) && has_folder(entry, label)) {
            return fill(entry, pattern, label);
        }
    }
    return std::nullopt;
}

} // namespace rwheel::gpu
