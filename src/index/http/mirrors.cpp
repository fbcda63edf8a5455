#include "index/http/mirrors.h"

#include "base/text/url_text.h"
#include "index/http/url.h"

namespace rwheel::index {

Mirrors::Mirrors(std::vector<Mirror> mirrors) : mirrors_(std::move(mirrors)) {
    for (auto& mirror : mirrors_) {
        mirror.to = base::without_credentials(mirror.to);
    }
}

Address Mirrors::address_of(std::string_view url) const {
    auto original = base::without_credentials(without_fragment(url));
    auto requested = translate(original, &Mirror::from, &Mirror::to).value_or(original);
    return {std::move(original), std::move(requested)};
}

std::optional<std::string> Mirrors::follow(const Address& from, std::string_view reference) const {
    auto at_mirror = join_url(from.requested, reference);
    if (from.requested == from.url || !at_mirror) {
        return at_mirror;
    }
    auto at_original = join_url(from.url, reference);
    const auto mirrored = at_original ? translate(*at_original, &Mirror::from, &Mirror::to) : std::nullopt;
    if (mirrored == at_mirror) {
        return at_original;
    }
    if (auto rewritten = translate(*at_mirror, &Mirror::to, &Mirror::from)) {
        return rewritten;
    }
    return mirrored ? at_original : at_mirror;
}

std::optional<std::string> Mirrors::translate(std::string_view url, std::string Mirror::* old_side,
                                              std::string Mirror::* new_side) const {
    const Mirror* best = nullptr;
    for (const auto& mirror : mirrors_) {
        if (url.starts_with(mirror.*old_side) &&
            (best == nullptr || (mirror.*old_side).size() > (best->*old_side).size())) {
            best = &mirror;
        }
    }
    if (best == nullptr) {
        return std::nullopt;
    }
    return best->*new_side + std::string(url.substr((best->*old_side).size()));
}

} // namespace rwheel::index
